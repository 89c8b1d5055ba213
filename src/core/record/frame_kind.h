/* The kinds of frame. A frame has the kind of the object that it lies in. */
#pragma once

enum object_kind {
	OBJECT_NONE, /* The home of marks, and of addresses that nothing is mapped at. */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_JIT,
};
