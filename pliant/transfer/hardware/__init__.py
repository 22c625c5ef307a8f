"""Playing a plan on an iiwa through the KUKA Sunrise Toolbox, emulating that server, and exporting a plan."""
