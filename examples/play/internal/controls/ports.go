package controls

import "slices"

// Device tells one gamepad from another.
type Device struct {
	// ID is the system's number for it. The next gamepad that is plugged in may get the number of one that was unplugged.
	ID int
	// Model is the same whenever the gamepad is plugged in, and the same for all of its make.
	Model string
}

// Ports gives each gamepad a number that stays while others come and go, as the sockets of a console do.
type Ports struct{ ports []port }

// A port remembers its last gamepad after that is unplugged.
type port struct {
	device  Device
	plugged bool
}

// Assign sets the Port of each gamepad in the frame, and notes there whether one has been unplugged.
// A new gamepad takes the free port that its model last had, or else the first free one.
func (p *Ports) Assign(f *Frame) {
	for i := range p.ports {
		held := &p.ports[i]
		present := slices.ContainsFunc(f.Pads, func(pad Pad) bool { return pad.Device == held.device })
		if held.plugged && !present {
			held.plugged = false
			f.Unplugged = true
		}
	}
	// Those that return choose first, so that a stranger in the same frame cannot take a port from one of them.
	for _, pad := range f.Pads {
		p.plug(pad.Device, func(last Device) bool { return last.Model == pad.Model })
	}
	for i := range f.Pads {
		pad := &f.Pads[i]
		p.plug(pad.Device, func(Device) bool { return true })
		if p.find(pad.Device) < 0 {
			p.ports = append(p.ports, port{pad.Device, true})
		}
		pad.Port = p.find(pad.Device)
	}
}

// plug gives a device that has no port the first free one whose last gamepad suits, if there is one.
func (p *Ports) plug(d Device, suits func(last Device) bool) {
	if p.find(d) >= 0 {
		return
	}
	free := slices.IndexFunc(p.ports, func(at port) bool { return !at.plugged && suits(at.device) })
	if free >= 0 {
		p.ports[free] = port{d, true}
	}
}

func (p *Ports) find(d Device) int { return slices.Index(p.ports, port{d, true}) }
