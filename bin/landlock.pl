# Usage: perl landlock.pl [ALLOWED_PATH...] -- PROGRAM [ARGUMENT...]
#
# Runs a program that can connect to no local socket but its own and those at or under the given paths. With no
# program, prints the kernel's Landlock version. This is Perl because Node cannot make a system call, and nearly every
# Linux has Perl. Version 6 (Linux 6.12) covers abstract sockets, which no mount can hide; version 9 covers named ones.
my ($CREATE, $ADD_RULE, $RESTRICT) = (444, 445, 446);
my ($REFER, $RESOLVE_UNIX, $SCOPE_ABSTRACT, $O_PATH) = (1 << 13, 1 << 16, 1, 010000000);

my $version = syscall($CREATE, 0, 0, 1);
if (!@ARGV) { print $version > 0 ? $version : 0; exit; }

# Once any right over files is handled, moving a file between folders is too, so that one is granted everywhere.
my $handled = $version >= 9 ? $REFER | $RESOLVE_UNIX : 0;
my $attributes = pack('QQQ', $handled, 0, $SCOPE_ABSTRACT);
my $rules = syscall($CREATE, $attributes, length $attributes, 0);
die "landlock: $!\n" if $rules < 0;

sub allow {
  my ($path, $rights) = @_;
  return unless $handled && sysopen(my $handle, $path, $O_PATH);
  my $rule = pack('Ql', $rights, fileno $handle);
  syscall($ADD_RULE, $rules, 1, $rule, 0) == 0 or die "landlock: $path: $!\n";
}

allow('/', $REFER);
while (@ARGV && (my $path = shift) ne '--') { allow($path, $RESOLVE_UNIX); }
syscall($RESTRICT, $rules, 0) == 0 or die "landlock: $!\n";
delete $ENV{PERL_BADLANG};
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n";
