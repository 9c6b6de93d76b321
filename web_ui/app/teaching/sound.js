/** Beeps, for someone who is not looking at the screen. */

const HERTZ = { tick: [440], go: [880], done: [660, 990], failed: [330, 220] };
const NOTE_SECONDS = 0.14;
/** @type {AudioContext | undefined} */
let audio;

/** @param {keyof typeof HERTZ} signal */
export function beep(signal) {
  audio ??= new AudioContext();
  for (const [index, frequency] of HERTZ[signal].entries()) {
    const start = audio.currentTime + index * NOTE_SECONDS;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio);
    volume.gain
      .setValueAtTime(0.25, start)
      .exponentialRampToValueAtTime(0.001, start + 2 * NOTE_SECONDS);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 2 * NOTE_SECONDS);
  }
}
