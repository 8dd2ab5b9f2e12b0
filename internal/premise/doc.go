// Package premise reads a profile's claims as what is known about its counts.
package premise
