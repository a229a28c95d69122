package cli

import "errors"

func overlapCommand() command {
	return command{name: "overlap", define: func(*flagSet) action {
		return func(*console, []string) error { return errors.New("overlap is not built yet") }
	}}
}
