/** A Java program that spends its time in Busy.inner, called by Busy.outer. */
public class Busy {
    static long inner(long value) {
        for (int turn = 0; turn < 100000; turn++) {
            value = value * value * value + 1;
        }
        return value;
    }

    static long outer(long value) {
        for (int round = 0; round < 1000; round++) {
            value = inner(value);
        }
        return value;
    }

    public static void main(String[] arguments) {
        outer(arguments.length + 3);
        System.out.println(ProcessHandle.current().pid());
    }
}
