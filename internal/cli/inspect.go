package cli

import "errors"

func inspectCommand() command {
	return command{name: "inspect", define: func(*flagSet) action {
		return func(*console, []string) error { return errors.New("inspect is not built yet") }
	}}
}
