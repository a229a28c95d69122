package cli

import "errors"

func mergeCommand() command {
	return command{name: "merge", define: func(*flagSet) action {
		return func(*console, []string) error { return errors.New("merge is not built yet") }
	}}
}
