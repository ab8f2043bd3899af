package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// architectures are little-endian, and make sockets by no other call than those filtered.
var architectures = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64, "loong64": unix.AUDIT_ARCH_LOONGARCH64,
}

// Offsets in the kernel's seccomp_data. Those of arguments are of their lower halves.
const (
	callNumber     = 0
	architecture   = 4
	firstArgument  = 16
	secondArgument = 24
)

const (
	// x32Calls is where the numbers of amd64's second set of calls start.
	x32Calls       = 0x40000000
	socketTypeMask = 0xf
)

type instructions = []unix.SockFilter

// seccompFilter returns a program that refuses what namespaces do not confine.
func seccompFilter() ([]byte, error) {
	native, known := architectures[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("the sandbox cannot filter system calls on %s; run signoff on amd64 or arm64", runtime.GOARCH)
	}
	allow, refuse, absent := answer(unix.SECCOMP_RET_ALLOW), fail(unix.EPERM), fail(unix.ENOSYS)
	newUsers := slices.Concat(load(firstArgument), when(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse), allow)
	program := slices.Concat(
		load(architecture), instructions{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: native, Jt: 1}}, absent,
		load(callNumber), when(unix.BPF_JGE, x32Calls, absent),

		// These families end at the network namespace. A Unix socket reaches any file that is one.
		ifAny(slices.Concat(load(firstArgument), ifAny(allow, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK), refuse), unix.SYS_SOCKET),
		// One of a pair of datagram sockets can be pointed elsewhere.
		ifAny(slices.Concat(
			load(secondArgument), instructions{{Code: unix.BPF_ALU | unix.BPF_AND, K: socketTypeMask}},
			ifAny(allow, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse,
		), unix.SYS_SOCKETPAIR),
		// In a further user namespace, the command would have capabilities again.
		ifAny(newUsers, unix.SYS_UNSHARE, unix.SYS_CLONE),
		// The arguments of the first two cannot be filtered, and programs do without them. The
		// kernel's keyrings hold the user's credentials.
		ifAny(absent, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY),
		allow,
	)
	return binary.Append(nil, binary.NativeEndian, program)
}

func load(offset uint32) instructions {
	return instructions{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func answer(action uint32) instructions { return instructions{{Code: unix.BPF_RET, K: action}} }

func fail(errno unix.Errno) instructions { return answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs then, which must end in an answer, if what was last loaded passes a test.
func when(test uint16, value uint32, then instructions) instructions {
	return slices.Concat(instructions{{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(then))}}, then)
}

func ifAny(then instructions, values ...uint32) (program instructions) {
	for _, value := range values {
		program = append(program, when(unix.BPF_JEQ, value, then)...)
	}
	return program
}
