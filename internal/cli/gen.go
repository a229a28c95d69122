package cli

import "errors"

func genCommand() command {
	return command{name: "gen", define: func(*flagSet) action {
		return func(*console, []string) error { return errors.New("gen is not built yet") }
	}}
}
