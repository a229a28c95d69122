// Package e2e has no code, only the tests that run the built tool as a user
// would: on compiled and traced programs, beside llvm-profgen-22, and through
// the commands of the manual.
package e2e
