# Test orchards in place of cameras, as ./demo.sh --dashboard runs them.
version: 1
name: Test Orchard
data: ../demo-output/site

recordings:
  budget-gb: 0.5
  segment-seconds: 60

blocks:
  - {name: Hillside, fruit: apple, rows: 8, hectares: 0.008, fruit-mass: 0.18}
  - {name: Riverside, fruit: apple, rows: 6, hectares: 0.006, fruit-mass: 0.15}

defaults:
  fruit: apple
  fruit-mass: 0.18

cameras:
  - name: Tractor
    source: fruittestsrc is-live=true shake=0.004 ! video/x-raw,width=960,height=540,framerate=15/1
    mode: moving
    block: Hillside
  - name: Gate pole
    source: fruittestsrc is-live=true speed=0 wind=0.5 seed=7 ! video/x-raw,width=960,height=540,framerate=5/1
    mode: fixed
    block: Riverside
    row: 1
