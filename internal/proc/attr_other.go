//go:build !linux

package proc

import "syscall"

func groupAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func fixAddresses() (restore func()) { return func() {} }
