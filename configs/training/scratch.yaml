# The default with --config: a network starts from random weights.
minutes: 30
rate: 0.004
anchors: k-means
zoom-out: 0.33
zoom-in: 2.8
