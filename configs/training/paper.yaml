# FruitDet's own recipe. The paper names no optimiser or rate: those are ours.
minutes: 1440
batch: 8
side: 416
optimizer: adamw
rate: 0.001
schedule: plateau
plateau-epochs: 3
patience-epochs: 50
anchors: k-means
blackout: 0.1

# Zoom, flip, rotation, crop, brightness and contrast, and no more.
zoom-out: 0.7
zoom-in: 1.4
mosaic: 0
colour: 0
degrade: 0
light: 1
synth: 0
