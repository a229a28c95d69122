package cli

import "errors"

func recordCommand() command {
	return command{name: "record", define: func(*flagSet) action {
		return func(*console, []string) error { return errors.New("record is not built yet") }
	}}
}
