// Package portable holds files that were made on amd64, and the tests that every other target reads them alike.
// .ci/targets runs it on six.
//
// No test overwrites a file. After a deliberate change of a game's rules or of a format, delete the files that it
// affects and run the tests on amd64 with ISOTICK_RECORD=1.
package portable
