"""Inverse kinematics: of single poses, and of whole paths.

Read in this order: `arm` solves single poses, with `closed_form` where it applies; `route_graph` picks a route through
the solutions along a path; `refinement` widens that route's margins; `curve` gives exact joints anywhere along it; and
`search` runs those steps with growing effort. `solver` is that search for those who want joints and no plan.
"""
