package cli

import "errors"

// genListing says whether gen prints the binary's code, and with what.
type genListing struct {
	only, also bool
}

func (l *genListing) defineFlags(f *flagSet) {
	f.BoolVar(&l.only, "show-disassembly-only", false, "print the binary's code and stop")
}

func (g *gen) writeListing() error { return errors.New("the listing is not built yet") }
