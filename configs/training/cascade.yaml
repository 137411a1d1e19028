# The default for a cascade, whose batches are of windows.
minutes: 5
batch: 128
rate: 0.003
decay: 0.02
colour: 0.3
light: 0.6
upside-down: 0
