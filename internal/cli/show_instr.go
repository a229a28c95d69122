package cli

import "errors"

func defineShowInstr(*flagSet) func(*showJob) error {
	return func(*showJob) error { return errors.New("not built yet") }
}
