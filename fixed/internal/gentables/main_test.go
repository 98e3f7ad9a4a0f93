package main

import (
	"bytes"
	"os"
	"testing"
)

func TestCommittedTablesAreCurrent(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../tables.go")
	if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
		t.Errorf("tables.go is out of date (%v); run go generate ./fixed", err)
	}
}
