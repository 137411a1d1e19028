# Label formats, GrabCut and composed scenes.
foreach name : ['composer', 'grabcut']
  test(name, executable('test-' + name, name + '.c', dependencies: [data, support]),
    suite: 'data', protocol: 'tap', env: test_env, timeout: timeout)
endforeach

labels = executable('labels', 'labels.c', dependencies: data)
foreach name : ['formats', 'synth']
  test(name, python, args: files('test_' + name + '.py'),
    suite: 'data', protocol: 'tap', env: test_env, timeout: timeout,
    depends: [command, plugin, labels])
endforeach

executable('timed-cut', 'timed-cut.c', dependencies: data)
