package cli

import "errors"

func defineOverlapInstr(*flagSet) func(*overlapJob) error {
	return func(*overlapJob) error { return errors.New("not built yet") }
}
