"""Random arms, cells and motions, and the truth about them from Pinocchio and coal.

`cases.generate` draws a `description.Case`, `truth.judge` says how far it is from each limit, and `files.write` saves
it as a user would. Only `comparison` imports pliant, and nothing here imports MuJoCo.
"""
