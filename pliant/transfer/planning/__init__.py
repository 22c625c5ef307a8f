"""From tool poses to checked joint samples: the path, its timing and the placement.

`planner` joins the steps, and `solution` has what goes in and comes out. `path` makes a curve through the poses;
`placement` finds where the base or the task should stand; `sampling` turns the joints along the path into samples in
time; and `attempt` has the checker judge them.
"""
