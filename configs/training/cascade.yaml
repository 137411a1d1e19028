# The default for a cascade, whose batches are of windows.
minutes: 5
batch: 128
rate: 0.003
decay: 0.02
centre-loss: 0.05
mining: true
colour: 0.5
light: 0.6
degrade: 0.6
turn: 20
upside-down: 0.3
