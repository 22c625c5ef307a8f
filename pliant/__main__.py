from pliant.cli.main import console

console()
