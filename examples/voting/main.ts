// A meeting in which an amendment is itself amended.
import { holdMeeting } from "./meeting.js";

await holdMeeting();
