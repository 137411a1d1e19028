# Label formats, GrabCut and composed scenes.
labels = executable('labels', 'labels.c', dependencies: data)
foreach name : ['formats']
  test(name, python, args: files('test_' + name + '.py'),
    suite: 'data', protocol: 'tap', env: test_env, timeout: timeout, depends: [command, labels])
endforeach
