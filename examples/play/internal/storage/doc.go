// Package storage keeps small files: on the disk, or in a browser's local storage.
package storage
