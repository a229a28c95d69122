package cli

import "errors"

func defineOverlapSample(*flagSet) func(*overlapJob) error {
	return func(*overlapJob) error { return errors.New("not built yet") }
}
