package cli

import "errors"

func showCommand() command {
	return command{name: "show", define: func(*flagSet) action {
		return func(*console, []string) error { return errors.New("show is not built yet") }
	}}
}
