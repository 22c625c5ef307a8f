"""What the tests compare pliant with.

For the checker: `cases.generate` draws a `description.Case` of a random arm, cell and motion, `truth.judge` says by
Pinocchio and coal how far it is from each limit, and `files.write` saves it as a user would. None of those imports
pliant or MuJoCo. For contact: `plain_loop` and `bouncing` step the admittance in the plainest way.
"""
