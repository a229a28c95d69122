package cli

import "errors"

func reportCommand() command {
	return command{name: "report", define: func(*flagSet) action {
		return func(*console, []string) error { return errors.New("report is not built yet") }
	}}
}
