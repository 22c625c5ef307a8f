from pliant.transfer.drivers.sensing import Flange as Flange  # MOVED
