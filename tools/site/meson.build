site = declare_dependency(sources: files('../dashboard.c', '../run.c'))
