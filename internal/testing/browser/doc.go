// Package browser has the tests that play matches in headless Chromium, against native processes and other browsers.
//
// Every machine is a network namespace of package netns, so the browser can reach nothing else. The program that they all run is in
// the folder player. The tests need root, Chromium and QEMU, and run only with ISOTICK_NETNS=1, which .ci/netns sets.
package browser
