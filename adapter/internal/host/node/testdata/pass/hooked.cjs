// hooks.mjs gives another text.
