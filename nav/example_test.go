package nav_test

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/nav"
)

// twoRooms returns a grid with a wall at x = 5, which has a door at y = 8.
func twoRooms() nav.Grid {
	grid := nav.NewGrid(16, 10)
	for y := range int32(10) {
		grid.Block(nav.Cell{X: 5, Y: y}, y != 8)
	}
	return grid
}

func ExampleFinder_Path() {
	grid := twoRooms()
	from, to := nav.Cell{X: 1, Y: 1}, nav.Cell{X: 9, Y: 1}

	var finder nav.Finder
	turns, length, ok := finder.Path(&grid, from, to, nil)
	fmt.Printf("%v %.3f %t\n", turns, length, ok)
	fmt.Println(grid.Smooth(1, from, turns))
	// Output:
	// [{4 4} {4 8} {6 8} {9 5} {9 1}] 18.485 true
	// [{4 8} {6 8} {9 1}]
}

func ExampleFinder_Nearest() {
	grid := twoRooms()
	from, to := nav.Cell{X: 1, Y: 1}, nav.Cell{X: 9, Y: 1}

	// A unit of 2 by 2 cells cannot pass the door.
	var finder nav.Finder
	fmt.Println(finder.Reachable(&grid, 2, from, to))
	fmt.Println(finder.Nearest(&grid, 2, from, to))
	// Output:
	// false
	// {3 1} true
}

func ExampleSearch() {
	grid := twoRooms()
	var finder nav.Finder
	var search nav.Search // in the state
	search.Start(1, nav.Cell{X: 1, Y: 1}, nav.Cell{X: 9, Y: 1})

	for !search.Advance(&finder, &grid, 30) {
		fmt.Println("not on this tick")
	}
	_, length, _ := search.Path(nil)
	fmt.Printf("%.3f\n", length)
	// Output:
	// not on this tick
	// not on this tick
	// 18.485
}

func ExampleCrowd() {
	grid, goal := twoRooms(), nav.Cell{X: 11, Y: 4}
	var finder nav.Finder
	var field nav.Field
	field.Start(1, goal)
	field.Advance(&finder, &grid, nav.AllWork)

	agents := make([]nav.Agent, 12)
	for i := range agents {
		start := nav.Cell{X: int32(i % 3), Y: int32(i / 3)}
		agents[i] = nav.Agent{Pos: start.Center(1), Radius: fixed.FromRatio(2, 5), Speed: fixed.One / 8}
		agents[i].Go(goal.Center(1))
	}

	var crowd nav.Crowd
	for range 300 {
		for i := range agents {
			agents[i].Heading = field.Direction(agents[i].Pos)
		}
		crowd.Step(&grid, agents)
	}

	arrived := 0
	for _, a := range agents {
		if !a.Moving && a.Pos.Within(a.Goal, 3*fixed.One) {
			arrived++
		}
	}
	fmt.Println(arrived, "have arrived")
	// Output: 12 have arrived
}

func ExampleIndex() {
	units := []fixed.Vec2{{X: 3 * fixed.One}, {X: 40 * fixed.One}, {Y: fixed.One}}
	var index nav.Index
	index.Build(len(units), func(i int) fixed.Vec2 { return units[i] })

	fmt.Println(index.Within(fixed.Vec2{}, 5*fixed.One, nil))
	fmt.Println(index.Nearest(fixed.Vec2{}, 5*fixed.One, 1, nil))
	// Output:
	// [0 2]
	// [2]
}
