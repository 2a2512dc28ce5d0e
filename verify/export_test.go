package verify

// Bytes is File without the file, which would slow exhaustive tests down.
var Bytes = check

// CodeNames lists every code.
var CodeNames = codeNames
