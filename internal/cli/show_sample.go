package cli

import "errors"

func defineShowSample(*flagSet) func(*showJob) error {
	return func(*showJob) error { return errors.New("not built yet") }
}
