# Label formats, GrabCut and composed scenes.
