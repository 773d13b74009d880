//! Hands commands to the functions that the routes also use.

use super::command::{Command, Operation};
use crate::{
    error::{Error, ErrorKind, Result},
    events::{read_wanted, refuse_if_scope_is_missing},
    input::Object,
    unit_of_work::UnitOfWork,
};

impl UnitOfWork<'_> {
    /// Carries out commands that are each about a different name, and returns the refusal of each, if any.
    ///
    /// Every refusal comes before its command's first write, so the others can be committed without a savepoint.
    pub(super) async fn carry_out(&mut self, commands: &[&Command]) -> Result<Vec<Option<Error>>> {
        let (mut puts, mut cancels) = (Vec::new(), Vec::new());
        for command in commands {
            match &command.operation {
                Operation::Put(put) => puts.push(put.as_ref()),
                Operation::Cancel => cancels.push(command.caller.key(&command.key)),
                Operation::PutEvent { .. } | Operation::CancelEvent { .. } => {}
            }
        }
        // Nearly all rows are new keys and cancels, which take a few statements for any number.
        let created = self.put_where_free(&puts).await?;
        self.cancel(&self.transaction.holders_of_keys(&cancels).await?).await?;

        let mut refusals = Vec::new();
        for Command { caller, key, operation } in commands {
            let result = match operation {
                Operation::Put(put) if created.contains(&put.request.id) => Ok(()),
                Operation::Cancel => Ok(()),
                // A row has its receipt, so one that gets here is never the retry of another.
                Operation::Put(put) => self.put(put, false).await.map(drop),
                Operation::PutEvent { context, body, .. } => {
                    let book = async {
                        let (body, asked) = (Object::of_body(body)?, context.now);
                        let wanted = read_wanted(&self.transaction, context.as_ref().clone(), key, body).await?;
                        self.book_event(caller.key(key), &wanted, asked).await
                    };
                    book.await.map(drop)
                }
                Operation::CancelEvent { version } => {
                    let cancel = async {
                        refuse_if_scope_is_missing(&self.transaction, caller, caller.key(key)).await?;
                        self.cancel_event(caller.key(key), *version).await
                    };
                    cancel.await.map(drop)
                }
            };
            refusals.push(match result {
                Err(error) if matches!(error.0.kind, ErrorKind::Unavailable | ErrorKind::Internal) => {
                    return Err(error);
                }
                result => result.err(),
            });
        }
        Ok(refusals)
    }
}
