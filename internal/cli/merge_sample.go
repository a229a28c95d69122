package cli

import "errors"

func defineMergeSample(*flagSet) func(*mergeJob) error {
	return func(*mergeJob) error { return errors.New("not built yet") }
}
