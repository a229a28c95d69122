package cli

import "errors"

func defineMergeInstr(*flagSet) func(*mergeJob) error {
	return func(*mergeJob) error { return errors.New("not built yet") }
}

func isInstrProfile([]byte) bool { return false }
