# A site to copy. Only the cameras are needed; docs/site.md has every setting.
version: 1
name: Hillside Farm
timezone: Europe/Rome
# data: /var/lib/fruitdet

dashboard:
  listen: 127.0.0.1:8080
  # For phones on the farm's network:
  # listen: 0.0.0.0:8080
  # password-file: dashboard.password

recordings:
  budget-gb: 100

# publish:
#   - location: mqtts://broker.example.org/hillside
#     credentials: broker.credentials

blocks:
  - {name: North, fruit: apple, rows: 24, hectares: 2.1, fruit-mass: 0.18}
  - {name: South, fruit: pear, rows: 16, hectares: 1.4, fruit-mass: 0.21}

cameras:
  - name: Tractor
    source: /dev/video0
    mode: moving
    record: both

  - name: North gate
    source: rtsp://viewer:password@camera.example.org/stream1
    mode: fixed
    fruit: apple
    block: North
    row: 1
    exclude: [0, 0.85, 1, 0.15] # windfalls
    inference-interval: 5
