gram_example = executable('gram', 'gram.c', dependencies: gravane)
in_situ_example = executable('in_situ', 'in_situ.c', dependencies: gravane)
embed_example = executable('embed', 'embed.c', dependencies: gravane)
