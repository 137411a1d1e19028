# The coarse-to-fine cascade: MTCNN's three networks, with widths that fill the kernels' planes of
# 16, and a stride in place of each one's first pool.
kind: cascade
min-size: 16
pyramid-step: 0.709
stages:
  - name: pnet
    window: 12
    context: 1.33
    threshold: 0.45
    layers:
      - {name: conv1, op: conv, channels: 16, kernel: 4, stride: 2}
      - {name: conv2, op: conv, channels: 32, kernel: 3}
      - {name: conv3, op: conv, channels: 32, kernel: 3}
      - {name: conv4, op: conv, channels: 32}
      - {name: verdict, op: head}

  - name: rnet
    window: 24
    context: 1.8
    threshold: 0.3
    layers:
      - {name: conv1, op: conv, channels: 16, kernel: 4, stride: 2}
      - {name: conv2, op: conv, channels: 32, kernel: 3}
      - {name: pool2, op: pool, kernel: 3}
      - {name: conv3, op: conv, channels: 48, kernel: 2}
      - {name: hidden, op: linear, channels: 64}
      - {name: verdict, op: head}

  - name: onet
    window: 48
    context: 2.2
    layers:
      - {name: conv1, op: conv, channels: 16, kernel: 4, stride: 2}
      - {name: conv2, op: conv, channels: 32, kernel: 3}
      - {name: pool2, op: pool, kernel: 3}
      - {name: conv3, op: conv, channels: 48, kernel: 3}
      - {name: pool3, op: pool, kernel: 2}
      - {name: conv4, op: conv, channels: 64, kernel: 2}
      - {name: hidden, op: linear, channels: 96}
      - {name: verdict, op: head}
