package display

import (
	"cmp"

	"github.com/rivo/uniseg"

	"lcmd/internal/config"
)

// Settings lists each setting with its value and origin.
func (s Style) Settings(l config.Listing) string {
	// One long value must not push every origin off the screen.
	const widestAligned = 44
	names, values := 0, 0
	for _, setting := range l.Settings {
		names = max(names, len(setting.Name))
		if width := uniseg.StringWidth(Safe(setting.Value)); width <= widestAligned {
			values = max(values, width)
		}
	}
	p := s.page()
	for _, setting := range append([]config.Setting{{Name: "Setting", Value: "Value", Origin: "From"}}, l.Settings...) {
		value := Safe(cmp.Or(setting.Value, "-"))
		p.linef("%-*s  %s%*s  %s", names, setting.Name, value, max(values-uniseg.StringWidth(value), 0), "", setting.Origin)
	}
	p.paragraph("The schedule is %s.", l.Schedule)
	p.paragraphs(l.Notes)
	for _, warning := range l.Warnings {
		p.paragraph("Warning: %s", warning)
	}
	return p.String()
}
