gram_example = executable('gram', 'gram.c', dependencies: gravane)
