// Generated from punctual's OpenAPI document by `npm run generate`. Do not edit it.

export interface paths {
    "/api/activity": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Counts of what is coming, sent and failed, in 60 buckets; the 41st holds the present.
         * @description For the admin key.
         */
        get: operations["get_activity"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/app": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read the app's webhook secret, callback URL, caps and retention.
         * @description For an app's key or the admin key.
         */
        get: operations["get_app"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /**
         * Set the caps, the retention, or the URL that is told when a notification ends.
         * @description For an app's key or the admin key.
         */
        patch: operations["patch_app"];
        trace?: never;
    };
    "/api/app/rotate-secret": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Make a new webhook secret. The old one also signs for a day.
         * @description For an app's key or the admin key.
         */
        post: operations["post_app_rotate_secret"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/apps": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * The names of the apps that have a key, settings or notifications.
         * @description For the admin key.
         */
        get: operations["get_apps"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/channels": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * The channels that the app can use, by name.
         * @description For an app's key or the admin key.
         */
        get: operations["get_channels"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/channels/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one, without its secrets.
         * @description For an app's key or the admin key.
         */
        get: operations["get_channels_name"];
        /**
         * Make or replace one of the app's own. The change reaches every notification that waits.
         * @description For an app's key or the admin key.
         */
        put: operations["put_channels_name"];
        post?: never;
        /**
         * Delete one of the app's own for which nothing waits.
         * @description For an app's key or the admin key.
         */
        delete: operations["delete_channels_name"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/channels/{name}/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Send one message through one, and say what its provider answered. An app can test only its own.
         * @description For an app's key or the admin key.
         */
        post: operations["post_channels_name_test"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/contacts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the contacts by id.
         * @description For an app's key or the admin key.
         */
        get: operations["get_contacts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/contacts/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Put many, all or none. Like a PUT, it is safe to repeat.
         * @description For an app's key or the admin key.
         */
        post: operations["post_contacts_batch"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/contacts/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one.
         * @description For a browser token with the scope preferences, an app's key or the admin key.
         */
        get: operations["get_contacts_id"];
        /**
         * Make or replace one. What waits for them follows.
         * @description For an app's key or the admin key.
         */
        put: operations["put_contacts_id"];
        post?: never;
        /**
         * Erase a person: cancel what waits, and keep no address, text or data of theirs, as a contact or as an owner.
         * @description For an app's key or the admin key.
         */
        delete: operations["delete_contacts_id"];
        options?: never;
        head?: never;
        /**
         * Change the given fields. `to` and `data` are merged.
         * @description For a browser token with the scope preferences, an app's key or the admin key.
         */
        patch: operations["patch_contacts_id"];
        trace?: never;
    };
    "/api/events/{key}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one.
         * @description For an app's key or the admin key.
         */
        get: operations["get_events_key"];
        /**
         * Book, move or re-word an appointment, with all its reminders.
         * @description For an app's key or the admin key.
         */
        put: operations["put_events_key"];
        post?: never;
        /**
         * Cancel one, and say of each reminder whether it was stopped.
         * @description For an app's key or the admin key.
         */
        delete: operations["delete_events_key"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/failures": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * FAILED notifications, grouped by app, cause, channel and destination. The largest group is first.
         * @description For an app's key or the admin key.
         */
        get: operations["get_failures"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/failures/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Dismiss every FAILED notification that matches; `{}` matches all. They become CANCELLED, and cannot be retried.
         * @description For an app's key or the admin key.
         */
        post: operations["post_failures_cancel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/failures/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Retry every FAILED notification that matches; `{}` matches all. Expired ones stay FAILED.
         * @description For an app's key or the admin key.
         */
        post: operations["post_failures_retry"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/groups": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Groups: those whose trigger times are nearest to the present first, or all by name.
         * @description For an app's key or the admin key.
         */
        get: operations["get_groups"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/groups/{group}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Count a group by status, and say how late it was sent and when it will finish.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        get: operations["get_groups_group"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /**
         * Correct all of a group that has not been sent, or set its rate.
         * @description For an app's key or the admin key.
         */
        patch: operations["patch_groups_group"];
        trace?: never;
    };
    "/api/groups/{group}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Cancel all of a group that could still be sent.
         * @description For an app's key or the admin key.
         */
        post: operations["post_groups_group_cancel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/groups/{group}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Begin no further attempt in a group, also for what is added to it later.
         * @description For an app's key or the admin key.
         */
        post: operations["post_groups_group_pause"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/groups/{group}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * End the pause of a group.
         * @description For an app's key or the admin key.
         */
        post: operations["post_groups_group_resume"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/groups/{group}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Retry all of a group that are FAILED and not past their expiry.
         * @description For an app's key or the admin key.
         */
        post: operations["post_groups_group_retry"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/groups/{group}/shift": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Move all of a group that are PENDING, or none.
         * @description For an app's key or the admin key.
         */
        post: operations["post_groups_group_shift"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/inbox": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List what was sent to a contact's inbox, the newest first.
         * @description For a browser token with the scope inbox, an app's key or the admin key.
         */
        get: operations["get_inbox"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/inbox/stream": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Get each new item as a server-sent event.
         * @description For a browser token with the scope inbox, an app's key or the admin key.
         */
        get: operations["get_inbox_stream"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/keys": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the keys.
         * @description For the admin key.
         */
        get: operations["get_keys"];
        put?: never;
        /**
         * Make a key for an app. Its secret is shown this once.
         * @description For the admin key.
         */
        post: operations["post_keys"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/keys/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Revoke a key, and the browser tokens that it made.
         * @description For the admin key.
         */
        delete: operations["delete_keys_id"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List notifications by `triggerTime`, then id.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        get: operations["get_notifications"];
        put?: never;
        /**
         * Schedule a notification. A repeat with the same `key` or `Idempotency-Key` gives the first.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        post: operations["post_notifications"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Schedule many, all or none. An item that repeats an earlier one gives that one's id.
         * @description For an app's key or the admin key.
         */
        post: operations["post_notifications_batch"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/by-key/{key}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        get: operations["get_notifications_by_key_key"];
        /**
         * Replace the key's PENDING notification, or else make one that takes the key over.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        put: operations["put_notifications_by_key_key"];
        post?: never;
        /**
         * Cancel one. 200 means that it was never sent and never will be.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        delete: operations["delete_notifications_by_key_key"];
        options?: never;
        head?: never;
        /**
         * Change the given fields of a PENDING one. Null clears a field.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        patch: operations["patch_notifications_by_key_key"];
        trace?: never;
    };
    "/api/notifications/export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * The whole list as a CSV file, which can be imported again.
         * @description For an app's key or the admin key.
         */
        get: operations["get_notifications_export"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/import": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Schedule each row of a CSV file whose columns are the fields, all or none.
         * @description For an app's key or the admin key.
         */
        post: operations["post_notifications_import"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/search": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the notifications whose id, key, group, contact, owner or recipient is `q`.
         * @description For an app's key or the admin key.
         */
        get: operations["get_notifications_search"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        get: operations["get_notifications_id"];
        put?: never;
        post?: never;
        /**
         * Cancel one. 200 means that it was never sent and never will be.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        delete: operations["delete_notifications_id"];
        options?: never;
        head?: never;
        /**
         * Change the given fields of a PENDING one. Null clears a field.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        patch: operations["patch_notifications_id"];
        trace?: never;
    };
    "/api/notifications/{id}/ack": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Acknowledge one. That stops its chain, and marks it as read in an inbox.
         * @description For a browser token with the scope schedule or inbox, an app's key or the admin key.
         */
        post: operations["post_notifications_id_ack"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/{id}/attempts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the attempts that failed, oldest first.
         * @description For a browser token with the scope schedule, an app's key or the admin key.
         */
        get: operations["get_notifications_id_attempts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/{id}/bounce": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Report that a SENT one has failed after all. The next step of its chain goes at once.
         * @description For an app's key or the admin key.
         */
        post: operations["post_notifications_id_bounce"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/{id}/chain": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the steps of its chain that have been made, from the first on.
         * @description For an app's key or the admin key.
         */
        get: operations["get_notifications_id_chain"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/{id}/complete": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Report the end of an attempt that was answered with 202. With `error`, the attempt has failed.
         * @description For an app's key or the admin key.
         */
        post: operations["post_notifications_id_complete"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/{id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Make a FAILED one due now, with new attempts. A body changes its fields first, as a PATCH does.
         * @description For an app's key or the admin key.
         */
        post: operations["post_notifications_id_retry"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/notifications/{id}/snooze": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Move a waiting one, or make a copy of one that has ended.
         * @description For a browser token with the scope schedule or inbox, an app's key or the admin key.
         */
        post: operations["post_notifications_id_snooze"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/sandbox/advance": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Move the sandbox's clock through each due time in order, and answer when all of that is done.
         * @description For an app's key or the admin key.
         */
        post: operations["post_sandbox_advance"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/sandbox/clock": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * The sandbox's time, also during an advance.
         * @description For an app's key or the admin key.
         */
        get: operations["get_sandbox_clock"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/sandbox/sent": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * What the sandbox has sent for the app, as rendered.
         * @description For an app's key or the admin key.
         */
        get: operations["get_sandbox_sent"];
        put?: never;
        post?: never;
        /**
         * Empty that list.
         * @description For an app's key or the admin key.
         */
        delete: operations["delete_sandbox_sent"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List schedules, oldest first.
         * @description For an app's key or the admin key.
         */
        get: operations["get_schedules"];
        put?: never;
        /**
         * Make a schedule. A repeat with the same `key` or `Idempotency-Key` gives the first.
         * @description For an app's key or the admin key.
         */
        post: operations["post_schedules"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules/by-key/{key}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one.
         * @description For an app's key or the admin key.
         */
        get: operations["get_schedules_by_key_key"];
        /**
         * Make the key's schedule, or replace its fields. The same PUT again changes nothing.
         * @description For an app's key or the admin key.
         */
        put: operations["put_schedules_by_key_key"];
        post?: never;
        /**
         * Delete one, and cancel every firing that could still be sent or retried.
         * @description For an app's key or the admin key.
         */
        delete: operations["delete_schedules_by_key_key"];
        options?: never;
        head?: never;
        /**
         * Change one. Every firing that could still be sent follows the change.
         * @description For an app's key or the admin key.
         */
        patch: operations["patch_schedules_by_key_key"];
        trace?: never;
    };
    "/api/schedules/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * List the times at which a schedule would fire, strictly after `after`.
         * @description For an app's key or the admin key.
         */
        post: operations["post_schedules_preview"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one.
         * @description For an app's key or the admin key.
         */
        get: operations["get_schedules_id"];
        put?: never;
        post?: never;
        /**
         * Delete one, and cancel every firing that could still be sent or retried.
         * @description For an app's key or the admin key.
         */
        delete: operations["delete_schedules_id"];
        options?: never;
        head?: never;
        /**
         * Change one. Every firing that could still be sent follows the change.
         * @description For an app's key or the admin key.
         */
        patch: operations["patch_schedules_id"];
        trace?: never;
    };
    "/api/schedules/{id}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Stop its firings, and cancel the unfinished ones.
         * @description For an app's key or the admin key.
         */
        post: operations["post_schedules_id_pause"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules/{id}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Go on from now. What fell in the pause is not made up.
         * @description For an app's key or the admin key.
         */
        post: operations["post_schedules_id_resume"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/schedules/{id}/run": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Fire once now, even while paused. The series is unchanged.
         * @description For an app's key or the admin key.
         */
        post: operations["post_schedules_id_run"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Whether sends are on time, and the state of each part. It answers while the database is away.
         * @description For the admin key.
         */
        get: operations["get_status"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/templates": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the templates by name.
         * @description For an app's key or the admin key.
         */
        get: operations["get_templates"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/templates/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read one.
         * @description For an app's key or the admin key.
         */
        get: operations["get_templates_name"];
        /**
         * Make or replace one. The change reaches every notification that waits.
         * @description For an app's key or the admin key.
         */
        put: operations["put_templates_name"];
        post?: never;
        /**
         * Delete one that is not in use.
         * @description For an app's key or the admin key.
         */
        delete: operations["delete_templates_name"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/templates/{name}/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Render one. Nothing is saved, not even the answer.
         * @description For an app's key or the admin key.
         */
        post: operations["post_templates_name_preview"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/tokens": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Make a token with which a browser can schedule to one recipient, read an inbox, or change preferences.
         * @description For an app's key or the admin key.
         */
        post: operations["post_tokens"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Activity: {
            buckets: components["schemas"]["ActivityBucket"][];
            /** Format: int64 */
            stepSeconds: number;
            time: components["schemas"]["Moment"];
        };
        ActivityBucket: {
            /** @description The counts may be too low: only the latest 200,000 finished and the first 200,000 coming are counted. */
            capped: boolean;
            /**
             * Format: int64
             * @description Still to be sent, and due in this bucket. In the past, they are overdue.
             */
            coming: number;
            /** Format: int64 */
            failed: number;
            /** Format: int64 */
            sent: number;
            startTime: components["schemas"]["Moment"];
        };
        AdvanceRequest: {
            /**
             * @description How far to move the clock, in any form of `delay`. With `0s`, it only waits for what is due.
             * @default null
             * @example 7d
             */
            by?: string | null;
            /**
             * @description The zone of a local time in `to`, and of the days in `by`. The default is the server's.
             * @default null
             */
            timeZone?: string | null;
            /** @description Where to move the clock, in any form of `triggerTime`. */
            to?: unknown;
        };
        Affected: components["schemas"]["Forecast"] & {
            /** @description After a cancel, these were never sent and never will be. */
            affected: number;
            /** @description If there are any: the ids of schedules that go on adding to the group. */
            schedules?: string[];
            /** @description If there are any: those that a cancel or a correction may have come too late for. They are being sent, or may have been. */
            uncertain?: number;
        };
        App: {
            callbackOn?: components["schemas"]["Status"][] | null;
            callbackUrl?: string | null;
            caps: {
                [key: string]: string;
            };
            name: string;
            previousSecretUntil?: components["schemas"]["Moment"] | null;
            retention?: string | null;
            /** @description For a Standard Webhooks library. */
            webhookSecret: string;
        };
        AppChange: {
            /** @description The endings that cause a callback. Null is all four. */
            callbackOn?: components["schemas"]["Status"][] | null;
            /** @description Null ends the callbacks. */
            callbackUrl?: string | null;
            /** @description The most that a contact gets of each category. It replaces all of the app's caps. */
            caps?: {
                [key: string]: string;
            } | null;
            /**
             * @description How long a finished notification is kept, up to the server's time. Null is the server's time.
             * @example 7d
             */
            retention?: string | null;
        };
        AppNames: {
            items: string[];
        };
        Attempt: components["schemas"]["Failure"] & {
            /**
             * Format: int32
             * @description From 1. It goes on counting after a retry.
             */
            number: number;
            /** @description When it ended. */
            time: components["schemas"]["Moment"];
        };
        Attempts: {
            items: components["schemas"]["Attempt"][];
        };
        /** @description The waiting notifications of one app for one host or channel. */
        Backlog: {
            app: string;
            /** @description The code of the last failed attempt of the first of them, if it has had one. */
            cause?: string | null;
            channel: string;
            count: number;
            /** @description Of a recipient that is a URL or a push subscription. */
            host?: string | null;
            /** @description When the first of them was due, or will be if they wait for a retry. */
            since: components["schemas"]["Moment"];
            waitingFor?: components["schemas"]["WaitingFor"] | null;
        };
        Batch: {
            defaults?: components["schemas"]["NotificationFields"] | null;
            notifications: components["schemas"]["NotificationFields"][];
            /** @description Another way to give the query parameter. */
            onConflict?: string | null;
        };
        BatchSaved: {
            /** @description How many are new. */
            created: number;
            /** @description The indexes of the items that repeat an earlier request, or an earlier item. */
            existing: number[];
            /** @description In the order of the request. For a key that was in use, the id of the notification that has it. */
            ids: components["schemas"]["NotificationId"][];
            /** @description The indexes of the items whose fields `onConflict` gave to a PENDING notification, if there are any. */
            replaced?: number[];
            /** @description The indexes of the items that `onConflict` left out, if there are any. */
            skipped?: number[];
        };
        Bounce: {
            /**
             * @description What the provider reported. It becomes the message of `lastError`.
             * @example mailbox full
             */
            error: string;
        };
        BrokerStatus: {
            /**
             * Format: int32
             * @description The messages in `punctual.dead`; null if they were not counted.
             */
            deadLetters?: number | null;
            /** @description `none`, `connected` or `away`. */
            state: string;
        };
        /** @enum {string} */
        CancelReason: "cancelled" | "muted" | "capped" | "no_address" | "check" | "acked" | "overlap" | "erased";
        Chain: {
            /** @description The steps that have been made so far, in order. */
            items: components["schemas"]["Notification"][];
        };
        /** @description An app's own channel also has those of its settings that are no secret. */
        Channel: {
            /** @description `unusable` for an app's own channel whose secrets cannot be read. */
            kind: string;
            limits: components["schemas"]["ChannelLimits"];
            name: string;
            /** @description Whether the app has made it. The others are the operator's. */
            own: boolean;
        } & components["schemas"]["ChannelSettings"] & {
            /** @description The keys of its settings that are secrets. They are never shown, so each PUT must give them again. */
            hidden: string[];
            updateTime?: components["schemas"]["Moment"] | null;
        };
        /** @description For the whole consumer pool. Null is no limit. */
        ChannelLimits: {
            /** Format: int32 */
            concurrency?: number | null;
            /** @example 20/m */
            rate?: string | null;
        };
        ChannelList: {
            items: components["schemas"]["ListedChannel"][];
        };
        /** @description A `kind`, and the keys that it has in the settings file. */
        ChannelSettings: Record<string, unknown>;
        Completion: {
            /**
             * Format: int64
             * @description The webhook's `attempt`, so that a late report cannot end a newer attempt.
             * @example 1
             */
            attempt: number;
            /** @description Why it failed, if it did. It is then retried like any other failure. */
            error?: string | null;
        };
        ConsumerStatus: {
            /** @description It was heard from within 20 seconds. */
            alive: boolean;
            broker: string;
            /** Format: uuid */
            id: string;
            /** Format: int64 */
            inFlight: number;
            /** @description Its host and process id. */
            name: string;
            seenTime: components["schemas"]["Moment"];
            /**
             * Format: int64
             * @description Since it started.
             */
            sent: number;
            startTime: components["schemas"]["Moment"];
            timer: string;
            version: string;
        };
        /** @description It can be changed and sent back as it is. */
        Contact: {
            app: string;
            createTime: components["schemas"]["Moment"];
            data?: Record<string, unknown> | null;
            id: string;
            locale?: string | null;
            muted: string[];
            timeZone?: string | null;
            /** @description Left out for a browser token, as is `data`. */
            to?: Record<string, unknown> | null;
            updateTime: components["schemas"]["Moment"];
            window?: components["schemas"]["Window"] | null;
        };
        /**
         * @example {
         *       "contacts": [
         *         {
         *           "id": "ann",
         *           "timeZone": "Europe/Berlin"
         *         }
         *       ]
         *     }
         */
        ContactBatch: {
            /** @description Each as in a PUT, with its `id`. */
            contacts: components["schemas"]["ContactFields"][];
        };
        /**
         * @description In a PATCH, null clears a field, or one member of `to` or `data`.
         * @example {
         *       "data": {
         *         "name": "Ann"
         *       },
         *       "locale": "de-AT",
         *       "timeZone": "Europe/Berlin"
         *     }
         */
        ContactFields: {
            /** @description For templates. */
            data?: Record<string, unknown> | null;
            /**
             * @description Required in a batch. Elsewhere the path gives it.
             * @default null
             */
            id?: string | null;
            /**
             * @default null
             * @example de-AT
             */
            locale?: string | null;
            /**
             * @description The categories that they do not get. A PUT that leaves this out keeps it, so that it undoes no unsubscribing.
             * @default null
             */
            muted?: string[] | null;
            /**
             * @default null
             * @example Europe/Berlin
             */
            timeZone?: string | null;
            /** @description By the name of a channel: an address, or a list of them. */
            to?: Record<string, unknown> | null;
            /** @default null */
            window?: components["schemas"]["Window"] | null;
        };
        ContactPage: {
            items: components["schemas"]["Contact"][];
            /** @description The `cursor` of the next page, if there is one. */
            next?: string | null;
        };
        ContactsSaved: {
            created: number;
            /** @description How many existed already, whether or not anything of them changed. */
            replaced: number;
        };
        DatabaseStatus: {
            /** @description `postgres` or `sqlite`. */
            kind: string;
            ok: boolean;
        };
        /** @enum {string} */
        Day: "mon" | "tue" | "wed" | "thu" | "fri" | "sat" | "sun";
        /**
         * @description Unix and Spring number Monday 1, and Quartz numbers Sunday 1.
         * @enum {string}
         */
        Dialect: "unix" | "spring" | "quartz";
        Dismissed: {
            affected: number;
        };
        Erased: {
            /** @description Where the person was erased. Other apps may have people of the same name. */
            app: string;
            /** @description Of those, how many were cancelled now. */
            cancelled: number;
            /** @description Whether a contact with this very id was stored. */
            contact: boolean;
            /** @description How many notifications were blanked, whatever their status. Callbacks count too. */
            notifications: number;
            /** @description How many were being sent, and may still arrive. */
            uncertain: number;
        };
        /** @description It can be changed and sent back as it is. */
        Event: {
            app: string;
            createTime: components["schemas"]["Moment"];
            defaults?: Record<string, unknown> | null;
            /**
             * Format: uuid
             * @description The `eventId` of its notifications.
             */
            id: string;
            key: string;
            /** @description In the order of their times. */
            notifications: components["schemas"]["EventNotification"][];
            /** @description After a cancel with `?owner=*`, if there are any: the other owners' events that have this key. */
            others?: components["schemas"]["Event"][];
            owner?: string | null;
            reminders?: Record<string, unknown>[] | null;
            /** @description After a PUT, if there are any: the reminders that will not be sent. */
            skipped?: components["schemas"]["Skipped"][];
            status: components["schemas"]["EventStatus"];
            time?: components["schemas"]["Moment"] | null;
            timeZone?: string | null;
            /** Format: int64 */
            version?: number | null;
        };
        /**
         * @example {
         *       "reminders": [
         *         {
         *           "before": "2h",
         *           "content": "Your visit is near."
         *         }
         *       ],
         *       "time": "2037-06-01T10:30"
         *     }
         */
        EventFields: {
            /** @description What a reminder and `defaults` have beside a notification's fields. */
            defaults?: {
                /**
                 * @description If it is given, it must be the one that the key or `?app=` chooses.
                 * @default null
                 */
                app?: string | null;
                /**
                 * @description What its contact can mute, and the app can cap. Without one it is always sent.
                 * @default null
                 */
                category?: string | null;
                /**
                 * @description The default is `webhook` if `to` is a URL, and `log` without `to`. With `contact` and no `to` it must be given.
                 * @default null
                 */
                channel?: string | null;
                /**
                 * @description A URL that is asked before each attempt: 204 sends, and 410 cancels.
                 * @default null
                 */
                check?: string | null;
                /**
                 * @description For a webhook: an answer of 202 keeps the attempt open this long, for the app to report its end. Up to 7 days.
                 * @default null
                 * @example 30m
                 */
                completeWithin?: string | null;
                /**
                 * @description The person that it is for. Without `to`, it goes to the addresses that they have when it is sent.
                 * @default null
                 */
                contact?: string | null;
                /**
                 * @description What is said.
                 * @default null
                 */
                content?: string | null;
                /** @description Passed on to the receiver. */
                data?: Record<string, unknown> | null;
                /**
                 * @description This long after `triggerTime` it becomes EXPIRED and is not sent.
                 * @default null
                 * @example 15m
                 */
                expiresAfter?: string | null;
                /**
                 * @description A label for listing, counting, moving and cancelling many.
                 * @default null
                 */
                group?: string | null;
                /**
                 * @description For a reminder whose time has passed when the event is booked: `skip`, the default, or `send` at once.
                 * @default null
                 */
                ifPast?: string | null;
                /**
                 * @description The language of its template. The default is its contact's.
                 * @default null
                 * @example de-AT
                 */
                locale?: string | null;
                /**
                 * Format: int32
                 * @description The default is one more than the retry delays.
                 * @default null
                 */
                maxAttempts?: number | null;
                /** @description What only some providers have, such as a mail's `cc` or a push's `sound`. One that its channel lacks is refused. */
                options?: Record<string, unknown> | null;
                /**
                 * @description If it is given, it must be the one that the token or `?owner=` chooses.
                 * @default null
                 */
                owner?: string | null;
                /**
                 * @description `high` goes before `low`. The default is `low` in a batch or an import.
                 * @default null
                 */
                priority?: ("high" | "low") | null;
                /**
                 * @description The waits before the second and later attempts. The default is its channel's, else the server's.
                 * @default null
                 */
                retryDelays?: string[] | null;
                /**
                 * @description Lets its owner's browser tokens read, move and cancel it.
                 * @default null
                 */
                shared?: boolean | null;
                /**
                 * @description The name of one of the app's templates, in place of `content`.
                 * @default null
                 */
                template?: string | null;
                /** @description The later steps of its chain. Each has the fields in which it differs from the one before it, and perhaps `after`: how long after that one was sent it goes, unless someone has acknowledged. */
                then?: Record<string, unknown>[];
                /**
                 * @description An IANA name, or an offset. The default is the one of its contact, else the one in `triggerTime`, else the server's.
                 * @default null
                 * @example Europe/Berlin
                 */
                timeZone?: string | null;
                /**
                 * @description The time limit of one send, up to 10 minutes. The default is its channel's, else the server's.
                 * @default null
                 * @example 30s
                 */
                timeout?: string | null;
                /**
                 * @description A subject or heading.
                 * @default null
                 */
                title?: string | null;
                /** @description A URL, e-mail address, chat id, device token or push subscription. */
                to?: unknown;
                /** @default null */
                window?: components["schemas"]["Window"] | null;
            };
            reminders: {
                /**
                 * @description If it is given, it must be the one that the key or `?app=` chooses.
                 * @default null
                 */
                app?: string | null;
                at?: components["schemas"]["TimeOfDay"] | null;
                /**
                 * @description How long before `time`.
                 * @example 1d
                 */
                before: string;
                /**
                 * @description What its contact can mute, and the app can cap. Without one it is always sent.
                 * @default null
                 */
                category?: string | null;
                /**
                 * @description The default is `webhook` if `to` is a URL, and `log` without `to`. With `contact` and no `to` it must be given.
                 * @default null
                 */
                channel?: string | null;
                /**
                 * @description A URL that is asked before each attempt: 204 sends, and 410 cancels.
                 * @default null
                 */
                check?: string | null;
                /**
                 * @description For a webhook: an answer of 202 keeps the attempt open this long, for the app to report its end. Up to 7 days.
                 * @default null
                 * @example 30m
                 */
                completeWithin?: string | null;
                /**
                 * @description The person that it is for. Without `to`, it goes to the addresses that they have when it is sent.
                 * @default null
                 */
                contact?: string | null;
                /**
                 * @description What is said.
                 * @default null
                 */
                content?: string | null;
                /** @description Passed on to the receiver. */
                data?: Record<string, unknown> | null;
                /**
                 * @description This long after `triggerTime` it becomes EXPIRED and is not sent.
                 * @default null
                 * @example 15m
                 */
                expiresAfter?: string | null;
                /**
                 * @description A label for listing, counting, moving and cancelling many.
                 * @default null
                 */
                group?: string | null;
                /**
                 * @description For a reminder whose time has passed when the event is booked: `skip`, the default, or `send` at once.
                 * @default null
                 */
                ifPast?: string | null;
                /**
                 * @description The language of its template. The default is its contact's.
                 * @default null
                 * @example de-AT
                 */
                locale?: string | null;
                /**
                 * Format: int32
                 * @description The default is one more than the retry delays.
                 * @default null
                 */
                maxAttempts?: number | null;
                /** @description What only some providers have, such as a mail's `cc` or a push's `sound`. One that its channel lacks is refused. */
                options?: Record<string, unknown> | null;
                /**
                 * @description If it is given, it must be the one that the token or `?owner=` chooses.
                 * @default null
                 */
                owner?: string | null;
                /**
                 * @description `high` goes before `low`. The default is `low` in a batch or an import.
                 * @default null
                 */
                priority?: ("high" | "low") | null;
                /**
                 * @description The waits before the second and later attempts. The default is its channel's, else the server's.
                 * @default null
                 */
                retryDelays?: string[] | null;
                /**
                 * @description Lets its owner's browser tokens read, move and cancel it.
                 * @default null
                 */
                shared?: boolean | null;
                /**
                 * @description The name of one of the app's templates, in place of `content`.
                 * @default null
                 */
                template?: string | null;
                /** @description The later steps of its chain. Each has the fields in which it differs from the one before it, and perhaps `after`: how long after that one was sent it goes, unless someone has acknowledged. */
                then?: Record<string, unknown>[];
                /**
                 * @description An IANA name, or an offset. The default is the one of its contact, else the one in `triggerTime`, else the server's.
                 * @default null
                 * @example Europe/Berlin
                 */
                timeZone?: string | null;
                /**
                 * @description The time limit of one send, up to 10 minutes. The default is its channel's, else the server's.
                 * @default null
                 * @example 30s
                 */
                timeout?: string | null;
                /**
                 * @description A subject or heading.
                 * @default null
                 */
                title?: string | null;
                /** @description A URL, e-mail address, chat id, device token or push subscription. */
                to?: unknown;
                /** @default null */
                window?: components["schemas"]["Window"] | null;
            }[];
            /** @description In any form of `triggerTime`. No reminder is sent or retried after it. */
            time: unknown;
            /** @description An IANA name, or an offset. The default is that of `defaults`, of `time`, of the contact or of the server. */
            timeZone?: string | null;
            /**
             * Format: int64
             * @description The highest stands. Required once given.
             */
            version?: number | null;
        };
        EventNotification: components["schemas"]["Notification"] & {
            /** @description In a cancelled event: whether this one was never sent and never will be. */
            stopped?: boolean | null;
        };
        /** @enum {string} */
        EventStatus: "ACTIVE" | "CANCELLED";
        Failure: {
            /** @description A stable name for the cause, such as `http_503`, `timeout` or `dead_token`. */
            code: string;
            message: string;
            outcome: components["schemas"]["Outcome"];
        };
        /** @description Each field that is given must match. The values are those of `GET /api/failures`. */
        FailureFilter: {
            app?: string | null;
            channel?: string | null;
            code?: string | null;
            destination?: string | null;
            /** @description A retry then also takes those that have `maxAttempts` 1 and whose attempt may have arrived, at the risk of a second copy. */
            uncertain?: boolean;
            /** @description Leaves out those that failed after this time, such as a group's `lastTime`. */
            until?: unknown;
        };
        FailureSummary: {
            app: string;
            channel: string;
            /** @description The cause, as in `lastError`. */
            code: string;
            /** Format: int64 */
            count: number;
            /** @description An opaque name for a webhook's URL without its query, or for a channel. */
            destination: string;
            firstTime: components["schemas"]["Moment"];
            lastTime: components["schemas"]["Moment"];
            /** @description Its last error. */
            message?: string | null;
            /** @description The notification that failed last. */
            sampleId: components["schemas"]["NotificationId"];
            /** @description Its recipient, without the parts of a URL that may be secret. */
            to?: string | null;
        };
        Failures: {
            /** @description There are more: only about 20,000 of the latest are counted, and only 200 groups are listed. */
            capped: boolean;
            items: components["schemas"]["FailureSummary"][];
            /**
             * Format: int64
             * @description The FAILED notifications that were counted.
             */
            total: number;
            unsettled: components["schemas"]["Unsettled"];
        };
        /** @description The times that the rows of a dry run would have. All three are left out if there would be no rows. */
        Forecast: {
            firstTriggerTime?: components["schemas"]["Moment"] | null;
            lastTriggerTime?: components["schemas"]["Moment"] | null;
            /** @description How many would have a time that has passed, and so be sent or expire at once. */
            past?: number | null;
        };
        Group: {
            /** @description Has every status. */
            counts: {
                [key: string]: number;
            };
            expectedFinishTime?: components["schemas"]["Moment"] | null;
            firstTriggerTime?: components["schemas"]["Moment"] | null;
            group: string;
            lastTriggerTime?: components["schemas"]["Moment"] | null;
            lateness?: components["schemas"]["Lateness"] | null;
            paused: boolean;
            /** @description The group's own. */
            rate?: string | null;
            /** @description If there are any: the ids of schedules that go on adding to it. A browser token is shown none. */
            schedules?: string[];
            /** Format: int64 */
            total: number;
        };
        GroupPage: {
            /** @description There may be more. Past 1,000 groups, the nearest are chosen from 1,000 and those of the newest 1,000 notifications. */
            capped: boolean;
            items: components["schemas"]["ListedGroup"][];
            /** @description In the order of names, the `cursor` of the next page, if there is one. */
            next?: string | null;
        };
        /**
         * @description Null clears `title`, `data` or `rate`.
         * @example {
         *       "content": "Doors open at 19:00.",
         *       "rate": "500/s"
         *     }
         */
        GroupPatch: {
            content?: string | null;
            /** @description Replaces the whole `data` of each. */
            data?: Record<string, unknown> | null;
            /**
             * @description The most attempts that the whole pool makes for the group, per `s`, `m`, `h` or `d`.
             * @example 500/s
             */
            rate?: string | null;
            /** @description In place of `content`. */
            template?: string | null;
            title?: string | null;
        };
        Imported: components["schemas"]["Forecast"] & {
            /** @description In a dry run, this and the other counts say what would happen. A count of zero is left out, except for this one. */
            created: number;
            /** @description What the file was read as, unless that is UTF-8. */
            encoding?: string | null;
            /** @description The rows whose `status` column says that they are no longer PENDING. */
            finished?: number;
            /** @description The columns that were not read, if there were any. */
            ignoredColumns?: string[];
            /** @description In a dry run, the rows whose key a stored notification has. */
            keysInUse?: number;
            /** @description The other rows whose `id` is that of a stored notification. */
            known?: number;
            /** @description In a dry run, the first rows as they would be saved. */
            preview?: components["schemas"]["Notification"][] | null;
            /** @description The rows whose fields `onConflict` gave to the notification that has their key. */
            replaced?: number;
            /** @description The rows that changed nothing: repeats, those that `onConflict` left out, and those in `finished` and `known`. */
            skipped?: number;
        };
        /** @description A notification as it was sent to an inbox. */
        InboxItem: {
            ackTime?: components["schemas"]["Moment"] | null;
            category?: string | null;
            content: string;
            data?: Record<string, unknown> | null;
            /** @description The notification's, with which it is acknowledged or snoozed. */
            id: components["schemas"]["NotificationId"];
            sentTime: components["schemas"]["Moment"];
            title?: string | null;
        };
        InboxPage: {
            /** @description The newest first. */
            items: components["schemas"]["InboxItem"][];
            /** @description As the `Last-Event-ID` of a stream, it brings exactly what has come since this answer. */
            lastEventId: string;
            /** @description The `cursor` of the next page, if there is one. */
            next?: string | null;
            /**
             * Format: int64
             * @description In the whole inbox.
             */
            unread: number;
        };
        ItemError: {
            detail: string;
            field: string;
            /** @description The item's place in a JSON list, from 0. */
            index?: number | null;
            /**
             * Format: int64
             * @description The row's line in a file, from 1.
             */
            line?: number | null;
        };
        Key: {
            app: string;
            createTime: components["schemas"]["Moment"];
            /** Format: uuid */
            id: string;
            /** @description Only in the answer that makes it. */
            secret?: string | null;
        };
        Keys: {
            items: components["schemas"]["Key"][];
        };
        /** @description From a notification's due time to the start of the send that succeeded, cut to three significant digits. */
        Lateness: {
            /** Format: int64 */
            maxMs: number;
            /** Format: int64 */
            p50Ms: number;
            /** Format: int64 */
            p99Ms: number;
        };
        ListedChannel: {
            /** @description `unusable` for an app's own channel whose secrets cannot be read. */
            kind: string;
            limits: components["schemas"]["ChannelLimits"];
            name: string;
            /** @description Whether the app has made it. The others are the operator's. */
            own: boolean;
        };
        ListedGroup: {
            app: string;
            firstTriggerTime: components["schemas"]["Moment"];
            group: string;
            lastTriggerTime: components["schemas"]["Moment"];
            owner?: string | null;
            paused: boolean;
        };
        /**
         * Format: date
         * @description A day on the calendar of a schedule's zone.
         * @example 2027-12-25
         */
        LocalDate: string;
        /** @enum {string} */
        Misfire: "once" | "skip" | "all";
        /**
         * Format: date-time
         * @description An instant, as RFC 3339 in UTC.
         * @example 2027-03-01T09:00:00.000Z
         */
        Moment: string;
        NewKey: {
            /**
             * @description A new name makes a new app.
             * @example shop
             */
            app: string;
        };
        NewToken: {
            /** @description As in a notification. */
            channel?: string | null;
            /**
             * @description The app's own name for the user.
             * @example user-42
             */
            owner: string;
            /** @description One scope, or a list of them. The default is `schedule`. */
            scope?: unknown;
            /** @description As in a notification. */
            to?: unknown;
            /**
             * @description How long it lasts. The default is an hour.
             * @example 1h
             */
            ttl?: string | null;
        };
        /** @description It can be changed and sent back as it is. */
        Notification: {
            app: string;
            category?: string | null;
            channel: string;
            /** @description Null for a browser token, as is `then`. */
            check?: string | null;
            completeWithin?: string | null;
            contact?: string | null;
            /** @description Null with a template, if `data` is all that it says, and once it has been erased. */
            content?: string | null;
            data?: Record<string, unknown> | null;
            expiresAfter?: string | null;
            group?: string | null;
            key?: string | null;
            locale?: string | null;
            /** Format: int32 */
            maxAttempts?: number | null;
            /** @description Null for a browser token. */
            options?: Record<string, unknown> | null;
            owner?: string | null;
            retryDelays?: string[] | null;
            /** @description Whether its owner's browser tokens can reach it. */
            shared: boolean;
            template?: string | null;
            then?: Record<string, unknown>[] | null;
            timeZone: string;
            timeout?: string | null;
            title?: string | null;
            /** @description Text, or the object of a push subscription. Null for a browser token. */
            to: unknown;
            window?: components["schemas"]["Window"] | null;
        } & {
            ackTime?: components["schemas"]["Moment"] | null;
            /** Format: int32 */
            attempts: number;
            /** @description While it is CANCELLED: the key, token or link that asked for it, with any `Actor` header, or `punctual`. */
            cancelledBy?: string | null;
            /** @description Likewise for its last change. */
            changedBy?: string | null;
            createTime: components["schemas"]["Moment"];
            digest?: string | null;
            /** Format: uuid */
            eventId?: string | null;
            expireTime?: components["schemas"]["Moment"] | null;
            finishTime?: components["schemas"]["Moment"] | null;
            id: components["schemas"]["NotificationId"];
            /** @description The `data` of each request that its digest has gathered. */
            items?: Record<string, unknown>[] | null;
            lastError?: components["schemas"]["Failure"] | null;
            nextAttemptTime?: components["schemas"]["Moment"] | null;
            parentId?: components["schemas"]["NotificationId"] | null;
            /** @enum {string} */
            priority: "high" | "low";
            /** @description The provider's own name for the message, if it gave one. */
            providerId?: string | null;
            reason?: components["schemas"]["CancelReason"] | null;
            /** Format: uuid */
            scheduleId?: string | null;
            sentTime?: components["schemas"]["Moment"] | null;
            /** @description The title that its template or its check gave it. */
            sentTitle?: string | null;
            /** @description The contact's address that took it, or a list if several did. */
            sentTo?: (string | string[]) | null;
            status: components["schemas"]["Status"];
            triggerTime: components["schemas"]["Moment"];
            waitingFor?: components["schemas"]["WaitingFor"] | null;
        };
        /**
         * @description A new notification needs `content` or `template` (for a webhook, `data` is enough), and one of `triggerTime` and
         *     `delay`. Null leaves a field out or, in a PATCH, clears it.
         * @example {
         *       "content": "Stand up",
         *       "delay": "5s"
         *     }
         */
        NotificationFields: {
            /**
             * @description If it is given, it must be the one that the key or `?app=` chooses.
             * @default null
             */
            app?: string | null;
            /**
             * @description What its contact can mute, and the app can cap. Without one it is always sent.
             * @default null
             */
            category?: string | null;
            /**
             * @description The default is `webhook` if `to` is a URL, and `log` without `to`. With `contact` and no `to` it must be given.
             * @default null
             */
            channel?: string | null;
            /**
             * @description A URL that is asked before each attempt: 204 sends, and 410 cancels.
             * @default null
             */
            check?: string | null;
            /**
             * @description For a webhook: an answer of 202 keeps the attempt open this long, for the app to report its end. Up to 7 days.
             * @default null
             * @example 30m
             */
            completeWithin?: string | null;
            /**
             * @description The person that it is for. Without `to`, it goes to the addresses that they have when it is sent.
             * @default null
             */
            contact?: string | null;
            /**
             * @description What is said.
             * @default null
             */
            content?: string | null;
            /** @description Passed on to the receiver. */
            data?: Record<string, unknown> | null;
            /**
             * @description From now: `90s`, `1h30m`, `2 days`, `PT15M`.
             * @default null
             * @example 90s
             */
            delay?: string | null;
            /**
             * @description Adds `data` to the `items` of the contact's waiting notification with this label and channel, if there is one.
             * @default null
             */
            digest?: string | null;
            /**
             * @description This long after `triggerTime` it becomes EXPIRED and is not sent.
             * @default null
             * @example 15m
             */
            expiresAfter?: string | null;
            /**
             * @description A label for listing, counting, moving and cancelling many.
             * @default null
             */
            group?: string | null;
            /**
             * @description The caller's own name for it, unique within an app and owner.
             * @default null
             */
            key?: string | null;
            /**
             * @description The language of its template. The default is its contact's.
             * @default null
             * @example de-AT
             */
            locale?: string | null;
            /**
             * Format: int32
             * @description The default is one more than the retry delays.
             * @default null
             */
            maxAttempts?: number | null;
            /** @description What only some providers have, such as a mail's `cc` or a push's `sound`. One that its channel lacks is refused. */
            options?: Record<string, unknown> | null;
            /**
             * @description If it is given, it must be the one that the token or `?owner=` chooses.
             * @default null
             */
            owner?: string | null;
            /**
             * @description `high` goes before `low`. The default is `low` in a batch or an import.
             * @default null
             */
            priority?: ("high" | "low") | null;
            /**
             * @description The waits before the second and later attempts. The default is its channel's, else the server's.
             * @default null
             */
            retryDelays?: string[] | null;
            /**
             * @description Lets its owner's browser tokens read, move and cancel it.
             * @default null
             */
            shared?: boolean | null;
            /**
             * @description The name of one of the app's templates, in place of `content`.
             * @default null
             */
            template?: string | null;
            /** @description The later steps of its chain. Each has the fields in which it differs from the one before it, and perhaps `after`: how long after that one was sent it goes, unless someone has acknowledged. */
            then?: Record<string, unknown>[];
            /**
             * @description An IANA name, or an offset. The default is the one of its contact, else the one in `triggerTime`, else the server's.
             * @default null
             * @example Europe/Berlin
             */
            timeZone?: string | null;
            /**
             * @description The time limit of one send, up to 10 minutes. The default is its channel's, else the server's.
             * @default null
             * @example 30s
             */
            timeout?: string | null;
            /**
             * @description A subject or heading.
             * @default null
             */
            title?: string | null;
            /** @description A URL, e-mail address, chat id, device token or push subscription. */
            to?: unknown;
            /** @description RFC 3339, a local time in `timeZone`, epoch seconds or milliseconds, or `now`. */
            triggerTime?: unknown;
            /** @default null */
            window?: components["schemas"]["Window"] | null;
        };
        /**
         * Format: uuid
         * @description A notification's id: a UUIDv7.
         */
        NotificationId: string;
        /**
         * @description What is known of a failed attempt's effect.
         * @enum {string}
         */
        Outcome: "refused" | "unknown";
        /** @description PENDING notifications that have been due for over a second. */
        Overdue: {
            /** @description The five largest, and the largest of each other app. */
            backlogs: components["schemas"]["Backlog"][];
            /** @description There are more than `count`. */
            capped: boolean;
            count: number;
            /** @description How many backlogs are left out. */
            moreBacklogs: number;
            /**
             * Format: int64
             * @description How long the first has waited; 0 if there is none.
             */
            oldestMs: number;
        };
        Page: {
            items: components["schemas"]["Notification"][];
            /** @description The `cursor` for the next page, or null on the last. */
            next?: string | null;
        };
        /** @description Exactly one of `downSince` and `pausedUntil` is set. */
        Pause: {
            app: string;
            /** @description The code of the last failed attempt of the first of them, if it has had one. */
            cause?: string | null;
            channel: string;
            /** @description The notifications that it holds back. */
            count: number;
            downSince?: components["schemas"]["Moment"] | null;
            /** @description Of a recipient that is a URL or a push subscription. */
            host?: string | null;
            pausedUntil?: components["schemas"]["Moment"] | null;
        };
        /** @description The hosts and channels that are down or paused, and for which notifications are overdue or wait for a retry. */
        Pauses: {
            /** @description Those that are down come first. Of each kind, it has the five with the most notifications, and one for each other app. */
            items: components["schemas"]["Pause"][];
            /** @description How many are left out. */
            more: number;
        };
        Preview: {
            /** @description The expression in words. */
            description: string;
            times: components["schemas"]["Moment"][];
        };
        /**
         * @example {
         *       "cron": "30 9 * * MON-FRI",
         *       "timeZone": "Europe/Berlin"
         *     }
         */
        PreviewFields: {
            /** @description In any form of `triggerTime`. The default is now. */
            after?: unknown;
            /**
             * @description The default is 5.
             * @default null
             */
            count?: number | null;
            /**
             * @description Five fields (Unix), or six or seven with seconds first (Spring, Quartz).
             * @default null
             * @example 30 9 * * MON-FRI
             */
            cron?: string | null;
            /** @default null */
            dialect?: components["schemas"]["Dialect"] | null;
            /** @description In any form of `triggerTime`. No firing is later. */
            endTime?: unknown;
            /**
             * @description A second or more, counted from `startTime` or from now.
             * @default null
             * @example 15m
             */
            every?: string | null;
            /**
             * @description A second or more, counted from the end of each firing. The first is at `startTime`, or now.
             * @default null
             * @example 5m
             */
            fixedDelay?: string | null;
            /** @default null */
            skipDates?: components["schemas"]["LocalDate"][] | null;
            /** @description In any form of `triggerTime`. No firing is earlier. */
            startTime?: unknown;
            /**
             * @description As in a schedule.
             * @default null
             */
            timeZone?: string | null;
            /** @default null */
            window?: components["schemas"]["Window"] | null;
        };
        Problem: {
            /** @description A stable name for the cause, for programs. */
            code: string;
            /** @description The field, the cause and a right example, for people. */
            detail: string;
            /** @description The first bad items of a request with many. */
            errors?: components["schemas"]["ItemError"][];
            /** @description The field or parameter at fault. */
            field?: string | null;
        } & {
            /** Format: int32 */
            status: number;
            /** @description The HTTP status's usual name. */
            title: string;
        };
        /** @description From the due time to the start of the send, over the last 1,000 sends within an hour. Null if there were none. */
        RecentLateness: {
            /** Format: int64 */
            maxMs?: number | null;
            /** Format: int64 */
            p50Ms?: number | null;
            /** Format: int64 */
            p99Ms?: number | null;
            sample: number;
        };
        /** @description Among the last 20,000 notifications that finished within an hour. */
        RecentlyUnsent: {
            /** Format: int64 */
            expired: number;
            /** Format: int64 */
            failed: number;
        };
        /** @description What a retry of many did. */
        Retried: {
            affected: number;
            /** @description If there are any: those left FAILED, because they have `maxAttempts` 1 and that attempt may have arrived. */
            uncertain?: number;
        };
        /** @description PENDING notifications that have failed an attempt, and whose next one is still to come. */
        Retrying: {
            /** @description The five largest, and the largest of each other app. */
            backlogs: components["schemas"]["Backlog"][];
            /** @description There may be more than `count`. */
            capped: boolean;
            count: number;
            /** @description How many backlogs are left out. */
            moreBacklogs: number;
        };
        SandboxTime: {
            now: components["schemas"]["Moment"];
        };
        /** @description It can be changed and sent back as it is. */
        Schedule: {
            app: string;
            category?: string | null;
            channel: string;
            /** @description Null for a browser token, as is `then`. */
            check?: string | null;
            completeWithin?: string | null;
            contact?: string | null;
            /** @description Null with a template, if `data` is all that it says, and once it has been erased. */
            content?: string | null;
            data?: Record<string, unknown> | null;
            expiresAfter?: string | null;
            group?: string | null;
            key?: string | null;
            locale?: string | null;
            /** Format: int32 */
            maxAttempts?: number | null;
            /** @description Null for a browser token. */
            options?: Record<string, unknown> | null;
            owner?: string | null;
            retryDelays?: string[] | null;
            /** @description Whether its owner's browser tokens can reach it. */
            shared: boolean;
            template?: string | null;
            then?: Record<string, unknown>[] | null;
            timeZone: string;
            timeout?: string | null;
            title?: string | null;
            /** @description Text, or the object of a push subscription. Null for a browser token. */
            to: unknown;
            window?: components["schemas"]["Window"] | null;
        } & {
            createTime: components["schemas"]["Moment"];
            cron?: string | null;
            /** @description `cron` or `every` in words. */
            description: string;
            dialect?: components["schemas"]["Dialect"] | null;
            endTime?: components["schemas"]["Moment"] | null;
            every?: string | null;
            fixedDelay?: string | null;
            /** Format: uuid */
            id: string;
            misfire: components["schemas"]["Misfire"];
            /** @description Up to five, and one at most with a fixed delay. Empty unless it is ACTIVE. */
            nextTimes: components["schemas"]["Moment"][];
            /** @enum {string} */
            overlap: "allow" | "skip" | "wait";
            /** @description Null leaves it to each firing, which is `low` only if many share its moment. */
            priority?: ("high" | "low") | null;
            skipDates: components["schemas"]["LocalDate"][];
            startTime?: components["schemas"]["Moment"] | null;
            status: components["schemas"]["ScheduleStatus"];
        };
        /**
         * @description A new schedule needs what a notification does, but in place of a time one of `cron`, `every` and `fixedDelay`.
         * @example {
         *       "content": "Stand up",
         *       "cron": "30 9 * * MON-FRI",
         *       "timeZone": "Europe/Berlin"
         *     }
         */
        ScheduleFields: {
            /**
             * @description If it is given, it must be the one that the key or `?app=` chooses.
             * @default null
             */
            app?: string | null;
            /**
             * @description What its contact can mute, and the app can cap. Without one it is always sent.
             * @default null
             */
            category?: string | null;
            /**
             * @description The default is `webhook` if `to` is a URL, and `log` without `to`. With `contact` and no `to` it must be given.
             * @default null
             */
            channel?: string | null;
            /**
             * @description A URL that is asked before each attempt: 204 sends, and 410 cancels.
             * @default null
             */
            check?: string | null;
            /**
             * @description For a webhook: an answer of 202 keeps the attempt open this long, for the app to report its end. Up to 7 days.
             * @default null
             * @example 30m
             */
            completeWithin?: string | null;
            /**
             * @description The person that it is for. Without `to`, it goes to the addresses that they have when it is sent.
             * @default null
             */
            contact?: string | null;
            /**
             * @description What is said.
             * @default null
             */
            content?: string | null;
            /**
             * @description Five fields (Unix), or six or seven with seconds first (Spring, Quartz).
             * @default null
             * @example 30 9 * * MON-FRI
             */
            cron?: string | null;
            /** @description Passed on to the receiver. */
            data?: Record<string, unknown> | null;
            /** @default null */
            dialect?: components["schemas"]["Dialect"] | null;
            /** @description In any form of `triggerTime`. No firing is later. */
            endTime?: unknown;
            /**
             * @description A second or more, counted from `startTime` or from now.
             * @default null
             * @example 15m
             */
            every?: string | null;
            /**
             * @description This long after `triggerTime` it becomes EXPIRED and is not sent.
             * @default null
             * @example 15m
             */
            expiresAfter?: string | null;
            /**
             * @description A second or more, counted from the end of each firing. The first is at `startTime`, or now.
             * @default null
             * @example 5m
             */
            fixedDelay?: string | null;
            /**
             * @description A label for listing, counting, moving and cancelling many.
             * @default null
             */
            group?: string | null;
            /**
             * @description The caller's own name for it, unique within an app and owner.
             * @default null
             */
            key?: string | null;
            /**
             * @description The language of its template. The default is its contact's.
             * @default null
             * @example de-AT
             */
            locale?: string | null;
            /**
             * Format: int32
             * @description The default is one more than the retry delays.
             * @default null
             */
            maxAttempts?: number | null;
            /** @description What is sent after downtime. */
            misfire?: ("once" | "skip" | "all") | null;
            /** @description What only some providers have, such as a mail's `cc` or a push's `sound`. One that its channel lacks is refused. */
            options?: Record<string, unknown> | null;
            /** @description What a firing does when it meets one that has not ended. */
            overlap?: ("allow" | "skip" | "wait") | null;
            /**
             * @description If it is given, it must be the one that the token or `?owner=` chooses.
             * @default null
             */
            owner?: string | null;
            /**
             * @description `high` goes before `low`. The default is `low` in a batch or an import.
             * @default null
             */
            priority?: ("high" | "low") | null;
            /**
             * @description The waits before the second and later attempts. The default is its channel's, else the server's.
             * @default null
             */
            retryDelays?: string[] | null;
            /**
             * @description Lets its owner's browser tokens read, move and cancel it.
             * @default null
             */
            shared?: boolean | null;
            /** @default null */
            skipDates?: components["schemas"]["LocalDate"][] | null;
            /** @description In any form of `triggerTime`. No firing is earlier. */
            startTime?: unknown;
            /**
             * @description The name of one of the app's templates, in place of `content`.
             * @default null
             */
            template?: string | null;
            /** @description The later steps of its chain. Each has the fields in which it differs from the one before it, and perhaps `after`: how long after that one was sent it goes, unless someone has acknowledged. */
            then?: Record<string, unknown>[];
            /**
             * @description An IANA name, or an offset. The default is the one of its contact, else the one in `triggerTime`, else the server's.
             * @default null
             * @example Europe/Berlin
             */
            timeZone?: string | null;
            /**
             * @description The time limit of one send, up to 10 minutes. The default is its channel's, else the server's.
             * @default null
             * @example 30s
             */
            timeout?: string | null;
            /**
             * @description A subject or heading.
             * @default null
             */
            title?: string | null;
            /** @description A URL, e-mail address, chat id, device token or push subscription. */
            to?: unknown;
            /** @default null */
            window?: components["schemas"]["Window"] | null;
        };
        SchedulePage: {
            items: components["schemas"]["Schedule"][];
            /** @description The `cursor` of the next page, if there is one. */
            next?: string | null;
        };
        /** @enum {string} */
        ScheduleStatus: "ACTIVE" | "PAUSED" | "ENDED" | "DELETED" | "UNREADABLE";
        SentList: {
            /** @description How many older ones are left out, as only the latest 10,000 are kept. */
            dropped: number;
            /** @description Oldest first. */
            items: components["schemas"]["SentMessage"][];
        };
        /** @description A send as its channel got it: rendered, and with its contact's address. */
        SentMessage: {
            /** Format: int32 */
            attempt: number;
            channel: string;
            contact?: string | null;
            content: string;
            data?: Record<string, unknown> | null;
            /** @description True for a webhook that was really made. */
            delivered: boolean;
            group?: string | null;
            html?: string | null;
            /** @description The notification's. One that goes to several addresses is listed once for each. */
            id: components["schemas"]["NotificationId"];
            /** @description Those of a digest. */
            items: Record<string, unknown>[];
            key?: string | null;
            options?: Record<string, unknown> | null;
            /** Format: uuid */
            scheduleId?: string | null;
            sentTime: components["schemas"]["Moment"];
            title?: string | null;
            to?: string | null;
            triggerTime: components["schemas"]["Moment"];
            unsubscribeUrl?: string | null;
        };
        ServiceStatus: {
            broker: components["schemas"]["BrokerStatus"];
            consumers: components["schemas"]["ConsumerStatus"][];
            database: components["schemas"]["DatabaseStatus"];
            /**
             * Format: int64
             * @description All FAILED notifications. Null if they were not counted.
             */
            failed?: number | null;
            lateness?: components["schemas"]["RecentLateness"] | null;
            overdue?: components["schemas"]["Overdue"] | null;
            paused?: components["schemas"]["Pauses"] | null;
            retrying?: components["schemas"]["Retrying"] | null;
            /** @description The applications' databases whose outboxes are relayed. */
            sources: components["schemas"]["SourceStatus"][];
            /** @description By the database's clock. */
            time: components["schemas"]["Moment"];
            /** @description `plugin`, `ttl`, `rocketmq` or `table`: the one that this producer publishes to. */
            timer: string;
            unsent?: components["schemas"]["RecentlyUnsent"] | null;
            version: string;
        };
        Shift: {
            /**
             * @description A duration; negative is earlier. Days are calendar days in each notification's own zone.
             * @example -2h
             */
            by: string;
        };
        /** @enum {string} */
        SkipCause: "past" | "after_event" | "duplicate" | "ended" | "outside_window";
        /** @description A reminder that will not be sent. */
        Skipped: {
            cause: components["schemas"]["SkipCause"];
            /** @description Its place in `reminders`, from 0. */
            index: number;
            triggerTime: components["schemas"]["Moment"];
        };
        Snooze: {
            /**
             * @description From now.
             * @example 1h
             */
            delay: string;
        };
        SourceStatus: {
            name: string;
            /**
             * Format: int64
             * @description How long the first of those has waited. Null unless it is working.
             */
            oldestMs?: number | null;
            /**
             * Format: int64
             * @description The rows that have an `error`, counted up to 100,000. Null unless it is working.
             */
            refused?: number | null;
            seenTime: components["schemas"]["Moment"];
            /** @description `working`, `unavailable`, `misconfigured`, or `unattended` if no consumer has reported it for 30 seconds. */
            state: string;
            /**
             * Format: int64
             * @description The rows that have not taken effect yet, counted up to 100,000. Null unless it is working.
             */
            waiting?: number | null;
        };
        /** @enum {string} */
        Status: "PENDING" | "SENDING" | "SENT" | "FAILED" | "CANCELLED" | "EXPIRED";
        /** @description It can be changed and sent back as it is. */
        Template: {
            app: string;
            content?: string | null;
            html?: string | null;
            locales: Record<string, unknown>;
            name: string;
            title?: string | null;
            updateTime: components["schemas"]["Moment"];
        };
        /**
         * @description Each text is MiniJinja, with `data`, `items`, `contact`, `event`, `triggerTime`, `ackUrl` and `unsubscribeUrl`.
         * @example {
         *       "content": "Hello {{ contact.data.name }}.",
         *       "title": "Your visit"
         *     }
         */
        TemplateFields: {
            /**
             * @description Required, except in `locales`.
             * @default null
             */
            content?: string | null;
            /**
             * @description For a mail. Values in it are escaped.
             * @default null
             */
            html?: string | null;
            /** @description By language tag: `title`, `content` and `html` in that language. */
            locales?: Record<string, unknown> | null;
            /** @default null */
            title?: string | null;
        };
        TemplatePage: {
            items: components["schemas"]["Template"][];
            /** @description The `cursor` of the next page, if there is one. */
            next?: string | null;
        };
        TemplatePreview: {
            content: string;
            html?: string | null;
            /** @description The one of the template's `locales` that was used, or null for its default. */
            locale?: string | null;
            title?: string | null;
        };
        /**
         * @example {
         *       "data": {
         *         "order": 42
         *       },
         *       "locale": "de"
         *     }
         */
        TemplatePreviewFields: {
            /**
             * @description The id of a contact that exists.
             * @default null
             */
            contact?: string | null;
            data?: Record<string, unknown> | null;
            /** @default null */
            draft?: components["schemas"]["TemplateFields"] | null;
            /**
             * @description The items of a digest. The default is `data` alone.
             * @default null
             */
            items?: Record<string, unknown>[] | null;
            /**
             * @description In place of the contact's, as is `timeZone`.
             * @default null
             */
            locale?: string | null;
            /** @default null */
            timeZone?: string | null;
            /** @description It also stands for `event.time`. The default is now. */
            triggerTime?: unknown;
        };
        /**
         * @description Hours and minutes, from `00:00` to `24:00`.
         * @example 08:00
         */
        TimeOfDay: string;
        Token: {
            expireTime: components["schemas"]["Moment"];
            token: string;
        };
        Trial: {
            /** @description The default says that it is a test. */
            content?: string | null;
            data?: Record<string, unknown> | null;
            options?: Record<string, unknown> | null;
            title?: string | null;
            /** @description Required if the channel needs an address. */
            to?: unknown;
        };
        TrialResult: {
            error?: components["schemas"]["Failure"] | null;
            providerId?: string | null;
            sent: boolean;
        };
        /** @description These are counted for the whole app, whatever `owner` says. */
        Unsettled: {
            /** @description There may be more: only about 20,000 whose time has passed are read. */
            capped: boolean;
            /** @description They were FAILED and have been retried, and that attempt has not ended yet. */
            replaying: number;
            /** @description They have failed an attempt, and wait for the next. */
            retrying: number;
        };
        /** @enum {string} */
        WaitingFor: "window" | "retry" | "paused" | "rate" | "throttled" | "outage" | "completion";
        /**
         * @description Open while the local clock shows `from` or later, and earlier than `to`.
         *
         *     If `to` is the earlier of the two it runs over midnight, and `days` are the days on which it opens.
         */
        Window: {
            /** @description Left out, it is every day. */
            days?: components["schemas"]["Day"][];
            from: components["schemas"]["TimeOfDay"];
            to: components["schemas"]["TimeOfDay"];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    get_activity: {
        parameters: {
            query?: {
                /** @description The length of a bucket, from 1 to 86400. The default is 60. */
                stepSeconds?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Activity"];
                };
            };
        };
    };
    get_app: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["App"];
                };
            };
        };
    };
    patch_app: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AppChange"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["App"];
                };
            };
        };
    };
    post_app_rotate_secret: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["App"];
                };
            };
        };
    };
    get_apps: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AppNames"];
                };
            };
        };
    };
    get_channels: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChannelList"];
                };
            };
        };
    };
    get_channels_name: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Channel"];
                };
            };
        };
    };
    put_channels_name: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ChannelSettings"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Channel"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Channel"];
                };
            };
        };
    };
    delete_channels_name: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Channel"];
                };
            };
        };
    };
    post_channels_name_test: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Trial"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TrialResult"];
                };
            };
        };
    };
    get_contacts: {
        parameters: {
            query?: {
                /** @description The most on a page: 100 unless given, and up to 1,000. */
                limit?: number;
                /** @description The `next` of the page before. */
                cursor?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ContactPage"];
                };
            };
        };
    };
    post_contacts_batch: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ContactBatch"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ContactsSaved"];
                };
            };
        };
    };
    get_contacts_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Contact"];
                };
            };
        };
    };
    put_contacts_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ContactFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Contact"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Contact"];
                };
            };
        };
    };
    delete_contacts_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Erased"];
                };
            };
        };
    };
    patch_contacts_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ContactFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Contact"];
                };
            };
        };
    };
    get_events_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
        };
    };
    put_events_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EventFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
        };
    };
    delete_events_key: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description Puts the cancel in order with the PUTs, even before the first. */
                version?: number;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
        };
    };
    get_failures: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Failures"];
                };
            };
        };
    };
    post_failures_cancel: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FailureFilter"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Dismissed"];
                };
            };
        };
    };
    post_failures_retry: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FailureFilter"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Retried"];
                };
            };
        };
    };
    get_groups: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description What the name begins with. */
                search?: string;
                /** @description `nearest` to the present first, or by `name`, which pages through all. The default is `name` with `search` or `cursor`. */
                order?: string;
                /** @description The most on a page: 100 unless given, and up to 1,000. */
                limit?: number;
                /** @description The `next` of the page before. */
                cursor?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["GroupPage"];
                };
            };
        };
    };
    get_groups_group: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: never;
            path: {
                group: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Group"];
                };
            };
        };
    };
    patch_groups_group: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                group: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["GroupPatch"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Affected"];
                };
            };
        };
    };
    post_groups_group_cancel: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                group: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Affected"];
                };
            };
        };
    };
    post_groups_group_pause: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                group: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Group"];
                };
            };
        };
    };
    post_groups_group_resume: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                group: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Group"];
                };
            };
        };
    };
    post_groups_group_retry: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                group: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Retried"];
                };
            };
        };
    };
    post_groups_group_shift: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description Only says what would happen. */
                dryRun?: boolean;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                group: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Shift"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Affected"];
                };
            };
        };
    };
    get_inbox: {
        parameters: {
            query?: {
                /** @description Required for an app. A token reads its own inbox. */
                contact?: string;
                /** @description The most on a page: 100 unless given, and up to 1,000. */
                limit?: number;
                /** @description The `next` of the page before. */
                cursor?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["InboxPage"];
                };
            };
        };
    };
    get_inbox_stream: {
        parameters: {
            query?: {
                /** @description Required for an app. A token reads its own inbox. */
                contact?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Resumes after that event, with no gap. */
                "Last-Event-ID"?: string | null;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": components["schemas"]["InboxItem"];
                };
            };
        };
    };
    get_keys: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Keys"];
                };
            };
        };
    };
    post_keys: {
        parameters: {
            query?: never;
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewKey"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"];
                };
            };
        };
    };
    delete_keys_id: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"];
                };
            };
        };
    };
    get_notifications: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description One status, or several with commas: `PENDING,FAILED`. */
                status?: string;
                /** @description A channel's name. */
                channel?: string;
                /** @description A group of the app, or of `owner`. */
                group?: string;
                /** @description A recipient. A mail address matches with any name before it, and in either letter case. */
                to?: string;
                /** @description A contact's id. */
                contact?: string;
                /** @description The `lastError.code`. */
                cause?: string;
                /** @description A `destination` from `GET /api/failures`. */
                destination?: string;
                /** @description The id of the schedule that made it. */
                scheduleId?: string;
                /** @description `triggerTime` is this or later. */
                after?: string;
                /** @description `triggerTime` is earlier than this. */
                before?: string;
                /** @description The zone of a local time in `after` or `before`. The default is the server's. */
                timeZone?: string;
                /** @description `asc`, the default, or `desc`. */
                order?: string;
                /** @description The most on a page: 100 unless given, and up to 1,000. */
                limit?: number;
                /** @description The `next` of the page before. */
                cursor?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page"];
                };
            };
        };
    };
    post_notifications: {
        parameters: {
            query?: {
                /** @description Only says what would happen. */
                dryRun?: boolean;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NotificationFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    post_notifications_batch: {
        parameters: {
            query?: {
                /** @description For a `key` that a different request holds: `fail` (the default), `skip`, or `replace`, as `PUT /by-key` does. */
                onConflict?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Batch"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BatchSaved"];
                };
            };
        };
    };
    get_notifications_by_key_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    put_notifications_by_key_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NotificationFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    delete_notifications_by_key_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    patch_notifications_by_key_key: {
        parameters: {
            query?: {
                /** @description Only says what would happen. */
                dryRun?: boolean;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NotificationFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    get_notifications_export: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description One status, or several with commas: `PENDING,FAILED`. */
                status?: string;
                /** @description A channel's name. */
                channel?: string;
                /** @description A group of the app, or of `owner`. */
                group?: string;
                /** @description A recipient. A mail address matches with any name before it, and in either letter case. */
                to?: string;
                /** @description A contact's id. */
                contact?: string;
                /** @description The `lastError.code`. */
                cause?: string;
                /** @description A `destination` from `GET /api/failures`. */
                destination?: string;
                /** @description The id of the schedule that made it. */
                scheduleId?: string;
                /** @description `triggerTime` is this or later. */
                after?: string;
                /** @description `triggerTime` is earlier than this. */
                before?: string;
                /** @description The zone of a local time in `after` or `before`. The default is the server's. */
                timeZone?: string;
                /** @description `asc`, the default, or `desc`. */
                order?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/csv": string;
                };
            };
        };
    };
    post_notifications_import: {
        parameters: {
            query?: {
                /** @description For a `key` that a different request holds: `fail` (the default), `skip`, or `replace`, as `PUT /by-key` does. */
                onConflict?: string;
                /** @description Check the file and show its first rows, and save nothing. */
                dryRun?: boolean;
                /** @description `dmy` or `mdy`, for dates that end with their year. */
                dateOrder?: string;
                /** @description Such as `gbk` or `windows-1252`. The default is UTF-8. */
                encoding?: string;
                /** @description In place of the server's zone: for rows that have no `timeZone`, and no contact who has one. */
                defaultTimeZone?: string;
                /** @description Columns not to read, with commas between them. */
                ignore?: string;
                /** @description For the rows that leave this field out. */
                content?: string;
                /** @description For the rows that leave this field out. */
                template?: string;
                /** @description For the rows that leave this field out. */
                triggerTime?: string;
                /** @description For the rows that leave this field out. */
                delay?: string;
                /** @description For the rows that leave this field out. */
                timeZone?: string;
                /** @description For the rows that leave this field out. */
                channel?: string;
                /** @description For the rows that leave this field out. */
                to?: string;
                /** @description For the rows that leave this field out. */
                contact?: string;
                /** @description For the rows that leave this field out. */
                category?: string;
                /** @description For the rows that leave this field out. */
                locale?: string;
                /** @description For the rows that leave this field out. */
                check?: string;
                /** @description For the rows that leave this field out. */
                then?: string;
                /** @description For the rows that leave this field out. */
                title?: string;
                /** @description For the rows that leave this field out. */
                data?: string;
                /** @description For the rows that leave this field out. */
                options?: string;
                /** @description For the rows that leave this field out. */
                group?: string;
                /** @description For the rows that leave this field out. */
                expiresAfter?: string;
                /** @description For the rows that leave this field out. */
                maxAttempts?: string;
                /** @description For the rows that leave this field out. */
                retryDelays?: string;
                /** @description For the rows that leave this field out. */
                timeout?: string;
                /** @description For the rows that leave this field out. */
                completeWithin?: string;
                /** @description For the rows that leave this field out. */
                priority?: string;
                /** @description For the rows that leave this field out. */
                window?: string;
                /** @description For the rows that leave this field out. */
                shared?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                /**
                 * @example content,delay
                 *     Stand up,1h
                 */
                "text/csv": string;
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Imported"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Imported"];
                };
            };
        };
    };
    get_notifications_search: {
        parameters: {
            query: {
                /** @description A whole id, key, group, contact, owner or recipient. Of a URL, the host or the host and path are enough. */
                q: string;
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description One status, or several with commas: `PENDING,FAILED`. */
                status?: string;
                /** @description A channel's name. */
                channel?: string;
                /** @description A group of the app, or of `owner`. */
                group?: string;
                /** @description A recipient. A mail address matches with any name before it, and in either letter case. */
                to?: string;
                /** @description A contact's id. */
                contact?: string;
                /** @description The `lastError.code`. */
                cause?: string;
                /** @description A `destination` from `GET /api/failures`. */
                destination?: string;
                /** @description The id of the schedule that made it. */
                scheduleId?: string;
                /** @description `triggerTime` is this or later. */
                after?: string;
                /** @description `triggerTime` is earlier than this. */
                before?: string;
                /** @description The zone of a local time in `after` or `before`. The default is the server's. */
                timeZone?: string;
                /** @description `asc`, the default, or `desc`. */
                order?: string;
                /** @description The most on a page: 100 unless given, and up to 1,000. */
                limit?: number;
                /** @description The `next` of the page before. */
                cursor?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page"];
                };
            };
        };
    };
    get_notifications_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    delete_notifications_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    patch_notifications_id: {
        parameters: {
            query?: {
                /** @description Only says what would happen. */
                dryRun?: boolean;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NotificationFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    post_notifications_id_ack: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    get_notifications_id_attempts: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Attempts"];
                };
            };
        };
    };
    post_notifications_id_bounce: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Bounce"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    get_notifications_id_chain: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Chain"];
                };
            };
        };
    };
    post_notifications_id_complete: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Completion"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    post_notifications_id_retry: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["NotificationFields"] | null;
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    post_notifications_id_snooze: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Snooze"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    post_sandbox_advance: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AdvanceRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SandboxTime"];
                };
            };
        };
    };
    get_sandbox_clock: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SandboxTime"];
                };
            };
        };
    };
    get_sandbox_sent: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SentList"];
                };
            };
        };
    };
    delete_sandbox_sent: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    get_schedules: {
        parameters: {
            query?: {
                /** @description The owner to act for. `*` is every owner and the app itself, and empty is the app alone. */
                owner?: string;
                /** @description Only the one with this key. */
                key?: string;
                /** @description The most on a page: 100 unless given, and up to 1,000. */
                limit?: number;
                /** @description The `next` of the page before. */
                cursor?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SchedulePage"];
                };
            };
        };
    };
    post_schedules: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ScheduleFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    get_schedules_by_key_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    put_schedules_by_key_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ScheduleFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    delete_schedules_by_key_key: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    patch_schedules_by_key_key: {
        parameters: {
            query?: {
                /** @description Only says what would happen. */
                dryRun?: boolean;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                key: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ScheduleFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    post_schedules_preview: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PreviewFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Preview"];
                };
            };
        };
    };
    get_schedules_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    delete_schedules_id: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    patch_schedules_id: {
        parameters: {
            query?: {
                /** @description Only says what would happen. */
                dryRun?: boolean;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ScheduleFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    post_schedules_id_pause: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    post_schedules_id_resume: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
        };
    };
    post_schedules_id_run: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Notification"];
                };
            };
        };
    };
    get_status: {
        parameters: {
            query?: {
                /** @description `false` leaves them and the FAILED notifications uncounted, which spares the broker and the database. */
                deadLetters?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ServiceStatus"];
                };
            };
        };
    };
    get_templates: {
        parameters: {
            query?: {
                /** @description The most on a page: 100 unless given, and up to 1,000. */
                limit?: number;
                /** @description The `next` of the page before. */
                cursor?: string;
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TemplatePage"];
                };
            };
        };
    };
    get_templates_name: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Template"];
                };
            };
        };
    };
    put_templates_name: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TemplateFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Template"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Template"];
                };
            };
        };
    };
    delete_templates_name: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Template"];
                };
            };
        };
    };
    post_templates_name_preview: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TemplatePreviewFields"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TemplatePreview"];
                };
            };
        };
    };
    post_tokens: {
        parameters: {
            query?: {
                /** @description For the admin: the app to act in, in place of `default`. */
                app?: string;
                /** @description The owner of browser tokens to act for. */
                owner?: string;
            };
            header?: {
                /** @description Makes the request safe to repeat. */
                "Idempotency-Key"?: string;
                /** @description For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`. */
                Actor?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewToken"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Token"];
                };
            };
        };
    };
}
