gstreamer_check = dependency('gstreamer-check-1.0')
foreach name : ['fruitdet', 'fruitcount', 'fruitpublish', 'fruitoverlay', 'fruittestsrc', 'live']
  test(name, executable('test-' + name, name + '.c', '../support/pipeline.c',
      dependencies: [support, gstreamer, gstreamer_check]),
    suite: 'gst', protocol: 'tap', env: test_env, timeout: timeout, depends: plugin)
endforeach
